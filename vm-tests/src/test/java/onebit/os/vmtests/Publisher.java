package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.keys.SigningKeys;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import org.apache.commons.io.function.IORunnable;

/** Someone with keys and a web server, who builds and releases versions of one image. */
public final class Publisher implements AutoCloseable {
    static final int GUEST_PORT = 8099;

    static final String PASSWORD = "the-release-servers-password";
    static final String AUTHORIZATION = okhttp3.Credentials.basic("ann@lab", PASSWORD);

    final Path keys;
    final Path site;
    final FileServer server;

    private final String name;

    Publisher(String name) throws IOException {
        this.name = name;
        // Keys are not made inside a project, and this checkout is one.
        keys = Shared.STORE.scratchFolder().resolve("keys");
        site = Files.createDirectories(TestProject.WORK.resolve(name + "-site"));
        server = new FileServer(site);
        new Cli(site).env("ONEBIT_OS_KEYS", keys).run("keys").succeeded();
    }

    /** The stock image with this publisher's keys and address. */
    TestProject project() {
        return withKeys(new TestProject(name));
    }

    TestProject withKeys(TestProject project) {
        project.cli.env("ONEBIT_OS_KEYS", keys);
        return project.tables("[update]\nurl = \"http://ann%%40lab:%s@127.0.0.1:%d/\"".formatted(PASSWORD, GUEST_PORT));
    }

    /** Returns the release's folder. */
    Path release(TestProject project, String version) throws IOException {
        project.build("--version", version);
        return Path.of(project.cli
                .run("release", "--to", site, "--channel", "stable", "--waive", "a test has no GPU")
                .succeeded()
                .out()
                .strip());
    }

    /** Leaves the channel as it was, so that the next release has patches from the same version. */
    Path releaseOffChannel(TestProject project, String version) throws IOException {
        var channel = site.resolve("1bit-os_stock.stable");
        var before = Files.readString(channel);
        var release = release(project, version);
        Files.writeString(channel, before);
        return release;
    }

    /** An image that fails its trial, by its probe model. */
    TestProject answeringWrongly() throws IOException {
        var project = withKeys(new TestProject(name + "-wrong"));
        Files.write(
                Files.createDirectories(project.folder.resolve("site/usr/share/1bit-os"))
                        .resolve("probe.gguf"),
                TestModels.shouting('y'));
        return project;
    }

    /** Changes a release's files as no command would, and signs the result. */
    void tamper(Path release, IORunnable change) throws IOException {
        Files.delete(release.resolve(Checksums.NAME));
        Files.delete(release.resolve(Checksums.SIGNATURE));
        change.run();
        var sums = Checksums.of(release).text().getBytes(UTF_8);
        Files.write(release.resolve(Checksums.NAME), sums);
        Files.write(release.resolve(Checksums.SIGNATURE), OpenPgp.sign(sums, new SigningKeys(keys).releaseKey()));
    }

    public static Path file(Path release, String ending) {
        return release.resolve(release.getFileName() + "." + ending);
    }

    @Override
    public void close() {
        server.close();
    }
}
