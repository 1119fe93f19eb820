package onebit.os.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.image.Keys;
import onebit.os.release.gate.GateReport;
import onebit.os.release.gate.Row;
import onebit.os.release.github.GitHubReleases;
import onebit.os.testing.Cli;
import onebit.os.testing.TestGitHub;
import onebit.os.testing.TestReleases;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PublishingTest {
    private static final ReleaseName IMAGE = new ReleaseName("1bit-os", "stock", "");
    private static final Promotion.Grounds WAIVED = new Promotion.Grounds(List.of(), Optional.of("no box"));

    @TempDir
    static Path keyFolder;

    private final Path work;
    private final Keys keys = new Keys(keyFolder);
    private final TestReleases releases;
    private final TestGitHub hub;
    private final Site site;

    PublishingTest(@TempDir Path work) throws IOException {
        this.work = work;
        keys.makeMissing();
        releases = new TestReleases(work.resolve("made"), keys);
        hub = new TestGitHub(work.resolve("hub"));
        site = new Site(work.resolve("site"));
    }

    @AfterEach
    void stop() {
        hub.close();
    }

    private Publishing to(String kind) {
        return new Publishing(
                kind.equals("folder") ? site : new GitHubReleases(hub.address(), "o/r", "channels", TestGitHub.TOKEN),
                false,
                keys);
    }

    @ParameterizedTest
    @ValueSource(strings = {"folder", "github"})
    void publishesOnceAndPrunesAllButTheNewestAndTheStable(String kind) throws IOException {
        var publishing = to(kind);
        var target = publishing.target();
        for (var version : List.of("2026.53", "2027.01", "2027.01.1", "2027.02")) {
            var release = releases.make(version);
            publishing.publish(release);
            publishing.publish(release);
        }
        target.point(
                new Promotion(target, keys).approve(target.releasesOf(IMAGE).getLast(), WAIVED), keys);
        publishing.prune(IMAGE, 2);
        assertThat(target.releasesOf(IMAGE))
                .extracting(ReleaseName::version)
                .containsExactly("2027.02", "2027.01.1", "2026.53");
        assertThat(target.channel(IMAGE, "weekly").orElseThrow().url())
                .isEqualTo((kind.equals("folder") ? "" : hub.address() + "/o/r/releases/download/")
                        + "1bit-os_stock_2027.02/");
        assertThat(target.channel(IMAGE, "stable").orElseThrow().waiver()).isEqualTo("no box");
        assertThat(hub.refs).doesNotContain("tags/1bit-os_stock_2027.01");
        assertThat(hub.tokensSentToTheDownloadHost()).isEmpty();
        assertThatThrownBy(() -> publishing.publish(releases.make(TestReleases.manifest("2027.02", "83", false))))
                .hasMessageContaining("never changes");
        assertThatThrownBy(() -> publishing.publish(releases.make("2027.01"))).hasMessageContaining("older");
    }

    @Test
    void refusesWhatIsUnsignedChangedOrPrivate() throws IOException {
        var secret = releases.make(TestReleases.manifest("1", "80", true));
        assertThatThrownBy(() -> to("folder").publish(secret))
                .hasMessageContaining("publish refused")
                .hasMessageContaining("private kernels");
        assertThat(site.folder()).doesNotExist();
        new Publishing(site, true, keys).publish(secret);
        assertThatThrownBy(() -> SignedRelease.read(secret.folder(), new Keys(work)))
                .hasMessageContaining("is not signed by a key");
        Files.writeString(secret.folder().resolve(secret.name().file("root")), "changed");
        assertThatThrownBy(() -> SignedRelease.read(secret.folder(), keys)).hasMessageContaining("does not match");
        Files.delete(secret.folder().resolve(Checksums.SIGNATURE));
        assertThatThrownBy(() -> SignedRelease.read(secret.folder(), keys)).hasMessageContaining("is not signed");
    }

    @Test
    void gitHubsFaultsLeaveOnlyADraftWhichTheNextTryFinishes() throws IOException {
        var release = releases.make("1");
        hub.uploadFaults.addAll(List.of("", "starter", "corrupt", "starter"));
        assertThatThrownBy(() -> to("github").publish(release)).isInstanceOf(TryLater.class);
        assertThat(to("github").target().releases()).isEmpty();
        assertThat(hub.refs).isEmpty();
        hub.requests.clear();
        hub.rateLimits.addAll(List.of("primary", "secondary"));
        to("github").publish(release);
        assertThat(hub.requests)
                .filteredOn(request -> request.startsWith("POST /upload"))
                .hasSize(release.files().size() - 1);
        assertThat(hub.releases.values())
                .singleElement()
                .asString()
                .contains("\"draft\":false", "Notes of 1bit-os_stock_1");
    }

    @Test
    void aRenamedRepositoryIsFollowedAndAnEmptyOneRefusedAtOnce() throws IOException {
        var target = new GitHubReleases(hub.address(), "o/renamed", "channels", TestGitHub.TOKEN);
        assertThatThrownBy(target::requireUsable).hasMessageContaining("has no commit");
        hub.refs.add("heads/main");
        target.requireUsable();
        var release = releases.make("1");
        new Publishing(target, false, releases.keys()).publish(release);
        assertThat(to("github").target().current(release.name(), Channel.WEEKLY))
                .contains(release.name());
    }

    @Test
    void gitHubGetsNothingOfAReleaseWithAFileOfTwoGibibytes() throws IOException {
        var release = releases.make("1");
        try (var root = new RandomAccessFile(
                release.folder().resolve("1bit-os_stock_1.root").toFile(), "rw")) {
            root.setLength(2L << 30);
        }
        assertThatThrownBy(() -> to("github").publish(release)).hasMessageContaining("1bit-os_stock_1.root is 2.0 GiB");
        assertThat(hub.requests).allMatch(request -> request.startsWith("GET"));
    }

    private static GateReport report(Manifest image, boolean local, Row.Result result) {
        return new GateReport(
                GateReport.Subject.of(image, TestReleases.commandLine(image.version())),
                local,
                "",
                1,
                "",
                "0",
                List.of(new Row("gpu", Row.Result.PASS, 0, ""), new Row("ops", result, 0, "")));
    }

    @Test
    void aLocalGateCannotVouchForNewMicrocode() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keyFolder);
        for (var version : List.of("1", "2")) {
            var image = TestReleases.manifest(version, "amd64-microcode", version, false);
            to("folder").publish(releases.make(image));
            report(image, version.equals("2"), Row.Result.PASS).saveIn(work.resolve("xdg-state/1bit-os/gates"));
        }
        cli.run("promote", "1", "--to", "site").succeeded();
        cli.run("promote", "2", "--to", "site").failed(2, "only `gate --local`", "microcode");
    }

    @Test
    void promoteWantsAPassForExactlyThatImageOrAWaiver() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keyFolder);
        var gates = work.resolve("xdg-state/1bit-os/gates");
        var first = TestReleases.manifest("1", "80", false);
        var recut = TestReleases.manifest("1.1", "80", false);
        var newFirmware = TestReleases.manifest("2", "83", false);
        for (var image : List.of(first, recut, newFirmware)) {
            to("folder").publish(releases.make(image));
        }
        IOFunction<String, Cli.Result> promote = version -> cli.run("promote", version, "--to", "site");
        promote.apply("3").failed(2, "name one of 1, 1.1, 2");
        report(first, true, Row.Result.PASS).saveIn(gates);
        promote.apply("1").failed(2, "only `gate --local`");
        report(first, false, Row.Result.SKIP).saveIn(gates);
        promote.apply("1").failed(2, "has failed the hardware gate");
        report(first, false, Row.Result.PASS).saveIn(gates);
        promote.apply("1").succeeded();
        promote.apply("1.1").failed(2, "no gate report for exactly");
        report(recut, true, Row.Result.PASS).saveIn(gates);
        promote.apply("1.1").succeeded();
        report(newFirmware, true, Row.Result.PASS).saveIn(gates);
        promote.apply("2").failed(2, "kernel and firmware");
        assertThat(site.current(IMAGE, "stable")).contains(ReleaseName.of(recut));

        cli.run("promote", "2", "--to", "site", "--waive", " ").failed(2, "needs a reason");
        cli.run("promote", "2", "--to", "site", "--waive", "<b>box</b> is\nversion=9")
                .succeeded();
        assertThat(site.channel(IMAGE, "stable"))
                .contains(new Channel(
                        "stable", ReleaseName.of(newFirmware), "1bit-os_stock_2/", "<b>box</b> is version=9"));
        assertThat(site.folder().resolve("index.html")).content().contains("&lt;b&gt;box&lt;/b&gt; is");

        assertThat(cli.run("promote", "2", "--to", "site", "--withdraw")
                        .succeeded()
                        .out())
                .contains("weekly and stable");
        assertThat(site.current(IMAGE, "stable")).isEmpty();
        promote.apply("1").succeeded();
        assertThat(site.channel(IMAGE, "stable").orElseThrow().withdrawn()).containsExactly("2");
    }

    @Test
    void aChannelRemembersAWithdrawalOfAnEarlierReleaseUntilThatIsOfferedAgain() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keyFolder);
        for (var version : List.of("1", "2", "3")) {
            to("folder").publish(releases.make(TestReleases.manifest(version, "80", false)));
            if (version.equals("2")) {
                cli.run("promote", "1", "--to", "site", "--withdraw").succeeded();
                assertThat(site.current(IMAGE, "weekly")).contains(IMAGE.withVersion("2"));
            }
        }
        cli.run("promote", "3", "--to", "site", "--withdraw").succeeded();
        assertThat(site.channel(IMAGE, "weekly").orElseThrow().withdrawn()).containsExactly("3", "1");
        assertThat(site.channelFor(IMAGE.withVersion("1"), "weekly", "").withdrawn())
                .containsExactly("3");
    }
}
