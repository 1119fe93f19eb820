package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.channel.ReleaseName;
import onebit.os.definition.Definition;
import onebit.os.image.DiskImage;
import onebit.os.testing.Shared;
import onebit.os.testing.TestGitHub;
import onebit.os.testing.TestRepository;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** `release` with real images, and what other commands make of its files. Nothing is booted. */
class ReleaseTest {
    private static final String SECOND = "1bit-os_stock_2";

    @TempDir
    static Path work;

    private static Publisher publisher;
    private static TestProject project;
    private static Path first;
    private static Path second;

    /** Version 1 has one real package under an older number, so that version 2 brings its real changelog. */
    @BeforeAll
    static void releaseTwice() throws IOException {
        publisher = new Publisher("release");
        project = publisher.project().overlay("/etc/motd", "first\n");
        project.write();
        var repository = new TestRepository(project.folder).write(".gitignore", "out\n");
        var status = "/usr/lib/sysimage/dpkg/status";
        var installed = DiskImage.readText(project.build(), status);
        project.overlay(status, installed.replaceAll("(?m)^Source: curl.*", "Source: curl (8.14.0-1)"));
        var lock = project.folder.resolve(Definition.DEFAULT_LOCK);
        Files.writeString(
                lock,
                Files.readString(lock).replaceAll("(name = \"(lib)?curl(4t64)?\", version = \")[^\"]*", "$18.14.0-1"));
        project.cli.run("build", "--version", "1").succeeded();
        first = Path.of(project.cli
                .run("release", "--to", publisher.site)
                .succeeded()
                .out()
                .strip());
        Io.deleteTree(project.folder.resolve("site/usr"));
        project.overlay("/etc/motd", "second\n");
        repository.commit("Greet <b>again</b>");
        second = publisher.release(project, "2");
    }

    @AfterAll
    static void stop() {
        publisher.close();
    }

    @Test
    void theNotesAndTheIndexSayWhatChanged() {
        assertThat(Publisher.file(second, ReleaseName.NOTES))
                .content()
                .contains("## Since 1", "`Greet <b>again</b>`", "- `/etc/motd`: changed")
                .containsPattern("\\| curl \\| `8.14.0-1` \\| `[^`]+` \\| \\w+ \\| CVE-")
                .doesNotContain("os-release");
        assertThat(publisher.site.resolve("index.html"))
                .content()
                .containsPattern("Since 1: \\d+ CVEs named for curl;.* 1 project commit; 1 changed file")
                .containsPattern("<time>20\\d\\d-")
                .contains(SECOND + ".cdx.json");
    }

    @Test
    void theSbomNamesDebianAndEachSourcePackage() {
        var components =
                Json.MAPPER.readTree(Publisher.file(second, ReleaseName.SBOM)).get("components");

        assertThat(components)
                .filteredOn(one -> one.get("type").asString().equals("operating-system"))
                .extracting(one ->
                        one.get("name").asString() + " " + one.get("version").asString())
                .containsExactly("debian 14");
        assertThat(components.findValuesAsString("purl"))
                .anyMatch(purl -> purl.matches("pkg:deb/debian/libc6@.*distro=debian-14&upstream=glibc%40.*"))
                .anyMatch(purl -> purl.contains("upstream=openjdk-25%40"));
    }

    @Test
    void eachFormOfAnImageIsTaken() throws IOException {
        var address = publisher.server.address();
        assertThat(project.cli.run("diff", first, second).succeeded().out()).contains("/etc/motd");
        for (var form : List.of(
                Publisher.file(second, ReleaseName.DISK),
                publisher.site.resolve("1bit-os_stock.stable"),
                address + "1bit-os_stock.stable")) {
            assertThat(project.cli.run("inspect", form).succeeded().out()).startsWith("1bit-os 2,");
        }
    }

    @Test
    void aNewUpdateAddressMustBeAskedForAndADamagedReleaseBlocksNothing() throws IOException {
        var site = work.resolve("site");
        FileUtils.copyDirectory(publisher.site.toFile(), site.toFile());
        Files.writeString(Publisher.file(site.resolve(SECOND), "root"), "damaged");
        var moved =
                publisher.withKeys(new TestProject("release-moved")).tables("[update]\nurl = \"https://new.example/\"");
        moved.build("--version", "3");

        moved.cli
                .run("release", "--to", site)
                .failed(2, "the update address of 1 is http://127.0.0.1:", "--move-to https://new.example");
        moved.cli
                .run("release", "--to", site, "--move-to", "https://new.example")
                .succeeded();

        assertThat(Io.list(site.resolve("1bit-os_stock_3")).toString())
                .contains("root.from-1.zst")
                .doesNotContain("from-2");
        assertThat(Publisher.file(site.resolve("1bit-os_stock_3"), ReleaseName.NOTES))
                .content()
                .contains("another update address");
    }

    @Test
    void itReachesGitHubWhoseReleasePageNamesTheImageToo() throws IOException {
        try (var hub = new TestGitHub(work.resolve("hub"))) {
            hub.refs.add("heads/main");
            Shared.write(work.resolve("token"), TestGitHub.TOKEN);
            var settings = Shared.write(
                    work.resolve("weekly.toml"),
                    "[targets.public]\ngithub = \"o/r\"\napi = \"%s\"\ntoken-file = \"token\"\n"
                            .formatted(hub.address()));

            var files = project.cli
                    .run("release", "--settings", settings, "--channel", "canary")
                    .succeeded()
                    .out()
                    .strip();

            assertThat(project.cli
                            .run("inspect", files.replace("/download/", "/tag/"))
                            .succeeded()
                            .out())
                    .startsWith("1bit-os 2,");
        }
    }
}
