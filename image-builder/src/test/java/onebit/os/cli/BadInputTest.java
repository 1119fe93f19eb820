package onebit.os.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.image.Project;
import onebit.os.model.SuggestedModel;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.tree.Content;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mistake is refused before any slow work, with an empty cache and no mirror, and the previous image stays. */
@Tag("slow")
class BadInputTest {
    @TempDir
    Path work;

    private Cli cli;
    private Path image;

    @BeforeEach
    void startAProject() throws IOException {
        Project.start(work);
        image = Shared.write(work.resolve("out/1bit-os.raw"), "the previous image");
        cli = new Cli(work)
                .env("ONEBIT_OS_CACHE", work.resolve("cache"))
                .env("ONEBIT_OS_MIRROR", "http://127.0.0.1:1/");
    }

    @AfterEach
    void thePreviousImageIsWhole() throws IOException {
        assertThat(image).hasContent("the previous image");
        assertThat(work.resolve("out").toFile().list()).containsExactly("1bit-os.raw");
    }

    private void define(String imageKeys) throws IOException {
        Files.writeString(work.resolve("1bit-os.toml"), "[image]\n" + imageKeys + "\n");
    }

    @Test
    void unknownKey() throws IOException {
        define("overlay = []");
        cli.run("build").failed(2, "1bit-os.toml:2: unknown key 'overlay'", "write 'overlays'");
    }

    @Test
    void staleLock() throws IOException {
        define("packages = [\"htop\"]");
        cli.run("build").failed(2, "third_party/debian.lock is stale: htop was added", "run `1bit-os lock`");
    }

    @Test
    void lockThatLacksATool() throws IOException {
        var lock = work.resolve("third_party/debian.lock");
        Files.writeString(lock, Files.readString(lock).replace(" \"cmake\", \"", " \""));
        cli.run("build", "--engine", "hrx")
                .failed(2, "is stale: this version of 1bit-os needs cmake", "run `1bit-os lock`");
    }

    @Test
    void missingOverlay() throws IOException {
        define("overlays = [\"site\"]");
        cli.run("build").failed(2, "1bit-os.toml:2: the overlay site is not a folder");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ${image.nmae}                                  | image.nmae
            <#if true>                                     | Unexpected end of file
            <#include "/etc/passwd">                       | not found
            ${"freemarker.template.utility.Execute"?new()} | not allowed
            """)
    void templateError(String template, String cause) throws IOException {
        define("overlays = [\"site\"]");
        Shared.write(work.resolve("site/etc/motd.ftl"), "Welcome\n" + template);
        cli.run("build").failed(2, "site/etc/motd.ftl:2: ", cause);
    }

    @Test
    void aDropInThatNoLongerReachesTheEngine() throws IOException {
        define("overlays = [\"site\"]");
        var folder = "site/etc/systemd/system/1bit-serve.service.d/";
        Shared.write(work.resolve(folder + "a-gateway.conf"), "[Service]\nNice=1\n");
        Shared.write(work.resolve(folder + "after.conf"), "[Unit]\nAfter=site.service\n");
        Shared.write(work.resolve(folder + "tuning.conf"), "[Service]\nEnvironment=A=b\n");
        cli.run("build").failed(2, folder + "tuning.conf no longer reaches the engine", "1bit-serve@.service.d");
    }

    @Test
    void signingKeysInsideAnOverlay() throws IOException {
        define("overlays = [\"site\"]");
        Shared.write(work.resolve("site/root/keys/release.key"), "secret");
        cli.env("ONEBIT_OS_KEYS", work.resolve("site/root/keys"))
                .run("build")
                .failed(2, "folder of signing keys", "is inside the overlay site");
    }

    @Test
    void anOutputFolderInsideAnOverlay() throws IOException {
        define("overlays = [\".\"]");
        cli.run("build").failed(2, "1bit-os.toml:2: the output folder out is inside the overlay .");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            usr/local/share/ca-certificates/lab.crt | not one                  | is not a PEM certificate
            etc/1bit/checks.d/disk                  | '#!/bin/sh'              | is not executable
            """)
    void anOverlayFileThatWouldDoNothing(String path, String text, String cause) throws IOException {
        define("overlays = [\"site\"]");
        Shared.write(work.resolve("site").resolve(path), text + "\n");
        cli.run("build").failed(2, path, cause);
    }

    @Test
    void aCheckWithAnUnknownNeed() throws IOException {
        define("overlays = [\"site\"]");
        Shared.write(work.resolve("site/etc/1bit/checks.d/gpu"), "#!/bin/sh\n# 1bit-needs: gpu\n")
                .toFile()
                .setExecutable(true);
        cli.run("build").failed(2, "checks.d/gpu needs 'gpu'", "hardware, network");
    }

    @Test
    void flashWithNoTarget() throws IOException {
        cli.run("flash", image).failed(2, "no TARGET was given");
    }

    @Test
    void aSuggestedModelWithNoSource() throws IOException {
        define("overlays = [\"site\"]");
        Shared.write(work.resolve("site" + SuggestedModel.PATH), "[[models]]\nname = \"a\"\nsource = \"lab/a\"\n");
        cli.run("build").failed(2, "suggested-models.toml:3: ", "hf:OWNER/REPO:QUANT");
    }

    @Test
    void unwritableOutput() throws IOException {
        cli.run("build", "-o", "/proc/out").failed(2, "cannot write to the folder /proc/out");
    }

    @Test
    void badVersion() throws IOException {
        cli.run("build", "--version", "1+2").failed(2, "'1+2' is not a valid version");
    }

    @Test
    void offlineWithAnEmptyCache() throws IOException {
        cli.run("build", "--offline").failed(1, "the cache lacks", "without --offline");
    }

    @Test
    void aMirrorThatIsDownMeansTryLater() throws IOException {
        cli.run("build").failed(75, "127.0.0.1:1", "check the network");
    }

    @Test
    void wrongHash() throws IOException {
        var pool = work.resolve("mirror");
        for (var locked : Shared.PROJECT.lock().packages()) {
            Shared.write(pool.resolve(locked.path()), "not the package");
        }
        try (var server = new FileServer(pool)) {
            cli.run("build", "--mirror", server.address())
                    .failed(1, "with SHA-256 ", "its SHA-256 is " + Content.of("not the package"));
        }
    }

    @Test
    void aHostWithoutUserNamespacesIsToldTheFixBeforeAnyDownload() throws IOException {
        // The limit is lowered in a namespace of the test's own, not on the host.
        cli.through(
                "unshare",
                "--user",
                "--map-root-user",
                "sh",
                "-c",
                "echo 0 >/proc/sys/user/max_user_namespaces && exec \"$@\"",
                "sh");
        var fix = "sudo sysctl -w user.max_user_namespaces=";
        assertThat(cli.run("build").failed(1, "refuses the user namespace", fix).err())
                .doesNotContain("Downloading");
        var doctor = cli.run("doctor", "--offline");
        assertThat(doctor.status()).isEqualTo(1);
        assertThat(doctor.out()).contains("FAILED   user namespaces", fix);
    }

    @Test
    void notAnImage() throws IOException {
        for (var command : List.of("inspect", "test", "run")) {
            cli.run(command, image).failed(2, "is not a whole 1bit OS image: it has no GPT");
        }
    }

    @Test
    void initOverwritesNothing() throws IOException {
        cli.run("init", ".").failed(2, "exists already");
    }

    @Test
    void noCommandListsThemAll() throws IOException {
        var result = cli.run();
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("try", "flash", "box").doesNotContain("\tat ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"#!/bin/sh\r\necho\r\n", "\uFEFF#!/bin/sh\necho\n"})
    void aScriptAsWindowsSavesIt(String script) throws IOException {
        define("overlays = [\"site\"]");
        Shared.write(work.resolve("site/usr/bin/hello"), script);
        cli.run("build").failed(2, "the script site/usr/bin/hello has", "LF line ends");
    }
}
