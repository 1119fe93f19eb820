package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.definition.EngineKind;
import onebit.os.image.BasePackageSet;
import onebit.os.image.Project;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestDeb;

/** A definition in a folder of its own, with the committed lock and any local packages, built through the CLI. */
final class TestProject {
    static final Path WORK = Path.of("target/work").toAbsolutePath();

    final Path folder;
    final Cli cli;

    private final List<TestDeb> debs = new ArrayList<>();
    private final List<String> debianPackages = new ArrayList<>();
    private String imageKeys = "";
    private String tables = "";

    TestProject(String name) {
        folder = WORK.resolve(name);
        cli = new Cli(folder);
    }

    TestProject deb(TestDeb deb) {
        debs.add(deb);
        return this;
    }

    /** Debian's own packages, which are locked against the mirror. */
    TestProject packages(String... names) {
        debianPackages.addAll(List.of(names));
        return this;
    }

    TestProject overlay(String path, String text) throws IOException {
        Shared.write(folder.resolve("site" + path), text).toFile().setExecutable(text.startsWith("#!"));
        return this;
    }

    TestProject imageKeys(String toml) {
        imageKeys = toml;
        return this;
    }

    TestProject tables(String toml) {
        tables = toml;
        return this;
    }

    Path image() {
        return folder.resolve("out/1bit-os.raw");
    }

    Path build(Object... options) throws IOException {
        write();
        cli.run(Stream.concat(Stream.of("build"), Stream.of(options)).toArray()).succeeded();
        return image();
    }

    /** Adds the local packages to the committed lock by hand, since `lock` would move the others with the mirror. */
    Path write() throws IOException {
        if (!Files.exists(folder.resolve(Definition.FILE_NAME))) {
            Project.start(folder);
        }
        Files.createDirectories(folder.resolve("site"));
        var packages = new ArrayList<>(Shared.PROJECT.lock().packages());
        var sets = Stream.of(EngineKind.values()).map(EngineKind::toString).toList();
        var paths = new ArrayList<>(debianPackages);
        for (var deb : debs) {
            var file = deb.writeTo(folder.resolve("debs"));
            paths.add(folder.relativize(file).toString());
            packages.add(new LockedPackage(
                    deb.stanza().get("Package"),
                    deb.stanza().get("Version"),
                    paths.getLast(),
                    true,
                    Files.size(file),
                    Sha256.of(file),
                    sets));
        }
        var file = Shared.write(
                folder.resolve(Definition.FILE_NAME),
                "[image]\npackages = %s\noverlays = [\"site\"]\n%s\n%s\n"
                        .formatted(Json.MAPPER.writeValueAsString(paths), imageKeys, tables));
        if (!debianPackages.isEmpty()) {
            cli.run("lock", "debian", "--as-of", Shared.AS_OF).succeeded();
            return file;
        }
        var definition = DefinitionFile.read(file);
        Shared.write(
                definition.lock(),
                LockFile.text(new Lock(
                        BasePackageSet.SET.request(definition),
                        Shared.PROJECT.lock().date(),
                        packages)));
        return file;
    }
}
