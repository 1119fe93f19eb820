package onebit.os.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.definition.Definition;
import onebit.os.image.BasePackageSet;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import org.eclipse.jgit.api.Git;
import tools.jackson.databind.JsonNode;

/** A weekly job: a project, the bare repository that it is pushed to, keys, and settings that publish to a folder. */
public final class TestJob {
    public final Path folder;
    public final TestStack stack;
    public final Path site;
    public final Path keys;
    public final Path state;
    public final Path settings;
    public final Cli cli;
    private final Path origin;

    /** {@code folder} must be outside any project, or no keys can be made in it. */
    public TestJob(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        stack = new TestStack(folder);
        site = folder.resolve("site");
        keys = folder.resolve("keys");
        state = folder.resolve("state");
        settings = folder.resolve("weekly.toml");
        origin = folder.resolve("origin.git");
        cli = new Cli(folder).env("ONEBIT_OS_KEYS", keys);
        TestKeys.in(keys);
        stack.project
                .git(_ -> Git.init().setBare(true).setDirectory(origin.toFile()).call())
                .close();
        settings("");
        push();
    }

    /** Settings for one stock image, with these tables. Debian is bumped only if they have a [bump] table. */
    public void settings(String tables) throws IOException {
        Shared.write(settings, """
                repository = "origin.git"
                state = "state"
                [[images]]
                engine = "stock"
                [targets.web]
                folder = "site"
                move-to = "none"
                [guard]
                retry-seconds = 0
                memory-to-start-mib = 512
                """ + tables + (tables.contains("[bump]") ? "" : "\n[bump]\ndebian = false\n"));
    }

    /** Commits the project, and makes it the branch's tip whatever was there. */
    public void push() throws IOException {
        stack.project.commit("Change the project");
        stack.project.git(git -> git.push()
                .setRemote(origin.toString())
                .add("main")
                .setForce(true)
                .call());
    }

    public void pull() throws IOException {
        stack.project.git(git -> git.fetch()
                .setRemote(origin.toString())
                .setRefSpecs("+refs/heads/main:refs/pulled")
                .call());
        stack.project.resetTo("refs/pulled");
    }

    public Object[] weekly(String... options) {
        return Stream.concat(Stream.of("weekly", "--settings", settings), Stream.of(options))
                .toArray();
    }

    /** The reports that were kept, oldest first. */
    public List<JsonNode> reports() throws IOException {
        return Io.list(state.resolve("reports")).stream()
                .map(run -> run.resolve("report.json"))
                .filter(Files::exists)
                .map(Json.MAPPER::readTree)
                .toList();
    }

    /** Makes the lock say that a package is at another version, so that a bump has something to move. */
    public void backdate(String name) throws IOException {
        var text = Files.readString(stack.definition().lock());
        stack.project.write(
                Definition.DEFAULT_LOCK, text.replaceFirst("(name = \"%s\", version = \")".formatted(name), "$10~"));
        push();
    }

    /** Adds a unit that starts a program of the locked hello, which the mirror's hello has lost. */
    public void lockAPackageWhoseBumpBreaksTheBuild(String overlay) throws IOException {
        stack.project.write(overlay + "/etc/systemd/system/greet.service", "[Service]\nExecStart=/usr/bin/old-hello\n");
        var old = new TestDeb("hello", "0")
                .file("/usr/bin/old-hello", 0755, "#!/bin/sh\n")
                .writeTo(folder);
        var sha256 = Sha256.of(old);
        Files.copy(old, Shared.STORE.download(sha256), StandardCopyOption.REPLACE_EXISTING);
        var packages = new ArrayList<>(Shared.PROJECT.lock().packages());
        packages.add(new LockedPackage(
                "hello",
                "0",
                "pool/main/h/hello/hello_0_amd64.deb",
                false,
                Files.size(old),
                sha256,
                List.of("hrx", "stock")));
        stack.project.write(
                Definition.DEFAULT_LOCK,
                LockFile.text(new Lock(
                        BasePackageSet.SET.request(stack.definition()),
                        Shared.PROJECT.lock().date(),
                        packages)));
    }

    /** A [bump] table that lets the mirror's index be as old as the lock's. */
    public static String bumpingDebian() {
        return "[bump]\nas-of = \"%s\"\n".formatted(Shared.AS_OF);
    }
}
