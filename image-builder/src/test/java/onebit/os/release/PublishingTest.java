package onebit.os.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.keys.SigningKeys;
import onebit.os.release.gate.GateReport;
import onebit.os.release.gate.Row;
import onebit.os.release.github.GitHubReleases;
import onebit.os.testing.Cli;
import onebit.os.testing.TestGitHub;
import onebit.os.testing.TestKeys;
import onebit.os.testing.TestReleases;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class PublishingTest {
    private static final ReleaseName IMAGE = new ReleaseName("1bit-os", "stock", "");
    private static final Promotion.Evidence WAIVED =
            new Promotion.Evidence(List.of(), Optional.of("no box"), Optional.empty());

    private final Path work;
    private final SigningKeys keys;
    private final TestReleases releases;
    private final TestGitHub hub;
    private final Site site;

    PublishingTest(@TempDir Path work) throws IOException {
        this.work = work;
        keys = TestKeys.in(work.resolve("keys"));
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
                Publishing.Policy.STRICT,
                keys);
    }

    private static void publish(Publishing to, SignedRelease release) throws IOException {
        to.publish(release, Channel.WEEKLY, Promotion.Evidence.NONE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"folder", "github"})
    void publishesOnceAndPrunesAllButTheNewestAndTheStable(String kind) throws IOException {
        var publishing = to(kind);
        var target = publishing.target();
        for (var version : List.of("2026.53", "2027.01", "2027.01.1", "2027.02")) {
            var release = releases.make(version);
            publish(publishing, release);
            publish(publishing, release);
        }
        publishing.promote(target.releasesOf(IMAGE).getLast(), Channel.STABLE, WAIVED);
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
        assertThatThrownBy(() -> publish(publishing, releases.make(TestReleases.manifest("2027.02", "83", false))))
                .hasMessageContaining("never changes");
        assertThatThrownBy(() -> publish(publishing, releases.make("2027.01"))).hasMessageContaining("older");
    }

    @Test
    void refusesWhatIsUnsignedChangedOrPrivate() throws IOException {
        var secret = releases.make(TestReleases.manifest("1", "80", true));
        assertThatThrownBy(() -> publish(to("folder"), secret))
                .hasMessageContaining("publish refused")
                .hasMessageContaining("private kernels");
        assertThat(site.folder()).doesNotExist();
        publish(new Publishing(site, new Publishing.Policy(true, Optional.empty()), keys), secret);
        assertThatThrownBy(() -> SignedRelease.read(secret.folder(), new SigningKeys(work)))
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
        assertThatThrownBy(() -> publish(to("github"), release)).isInstanceOf(TryLater.class);
        assertThat(to("github").target().releases()).isEmpty();
        assertThat(hub.refs).isEmpty();
        hub.requests.clear();
        hub.rateLimits.addAll(List.of("primary", "secondary"));
        publish(to("github"), release);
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
        assertThatThrownBy(() -> target.requireUsable(IMAGE)).hasMessageContaining("has no commit");
        hub.refs.add("heads/main");
        target.requireUsable(IMAGE);
        var release = releases.make("1");
        publish(new Publishing(target, Publishing.Policy.STRICT, releases.keys()), release);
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
        assertThatThrownBy(() -> publish(to("github"), release))
                .hasMessageContaining("1bit-os_stock_1.root is 2.0 GiB");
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
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keys.folder());
        for (var version : List.of("1", "2")) {
            var image = TestReleases.manifest(version, "amd64-microcode", version, false);
            publish(to("folder"), releases.make(image));
            report(image, version.equals("2"), Row.Result.PASS).saveIn(work.resolve("xdg-state/1bit-os/gates"));
        }
        cli.run("promote", "1", "--to", "site").succeeded();
        cli.run("promote", "2", "--to", "site").failed(2, "only `gate --local`", "microcode");
    }

    @Test
    void promoteWantsAPassForExactlyThatImageOrAWaiver() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keys.folder());
        var gates = work.resolve("xdg-state/1bit-os/gates");
        var first = TestReleases.manifest("1", "80", false);
        var recut = TestReleases.manifest("1.1", "80", false);
        var newFirmware = TestReleases.manifest("2", "83", false);
        for (var image : List.of(first, recut, newFirmware)) {
            publish(to("folder"), releases.make(image));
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
        assertThat(site.channel(IMAGE, "stable").orElseThrow())
                .extracting(Channel::release, Channel::url, Channel::waiver)
                .containsExactly(ReleaseName.of(newFirmware), "1bit-os_stock_2/", "<b>box</b> is version=9");
        assertThat(site.folder().resolve("index.html")).content().contains("&lt;b&gt;box&lt;/b&gt; is");

        assertThat(cli.run("promote", "2", "--to", "site", "--withdraw")
                        .succeeded()
                        .out())
                .contains("stable and weekly");
        assertThat(site.current(IMAGE, "stable")).isEmpty();
        promote.apply("1").succeeded();
        assertThat(site.channel(IMAGE, "stable").orElseThrow().withdrawn()).containsExactly("2");
    }

    @Test
    void aChannelRemembersAWithdrawalOfAnEarlierReleaseUntilThatIsOfferedAgain() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keys.folder());
        for (var version : List.of("1", "2", "3")) {
            publish(to("folder"), releases.make(TestReleases.manifest(version, "80", false)));
            if (version.equals("2")) {
                cli.run("promote", "1", "--to", "site", "--withdraw").succeeded();
                assertThat(site.current(IMAGE, "weekly")).contains(IMAGE.withVersion("2"));
            }
        }
        cli.run("promote", "3", "--to", "site", "--withdraw").succeeded();
        assertThat(site.channel(IMAGE, "weekly").orElseThrow().withdrawn()).containsExactly("3", "1");
        cli.run("promote", "1", "--to", "site", "--channel", "weekly").succeeded();
        assertThat(site.channel(IMAGE, "weekly").orElseThrow().withdrawn()).containsExactly("3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"folder", "github"})
    void aChannelOfAnyNameKeepsItsReleaseAndCanBeEmptiedAlone(String kind) throws IOException {
        var publishing = to(kind);
        var first = IMAGE.withVersion("1");
        publish(publishing, releases.make("1"));
        publishing.promote(first, "lab-2", Promotion.Evidence.NONE);
        publishing.promote(first, "canary", Promotion.Evidence.NONE);
        publish(publishing, releases.make("2"));
        publishing.prune(IMAGE, 1);

        assertThat(publishing.withdraw(first, Optional.of("canary"))).containsExactly("canary");
        assertThat(publishing.target().current(IMAGE, "lab-2")).contains(first);
        assertThat(publishing.withdraw(first, Optional.empty())).containsExactly("lab-2");
        assertThatThrownBy(() -> publishing.withdraw(first, Optional.of("canery")))
                .hasMessageContaining("has no channel canery");
    }

    @Test
    void promoteCanWaitForDaysOnAnotherChannel() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keys.folder());
        Optional<Channel> weekly = Optional.empty();
        // Version 1 was there for seven days, and version 2 has been for two.
        for (var move : List.of(Map.entry("1", 9), Map.entry("2", 2))) {
            var release = releases.make(move.getKey());
            publish(to("folder"), release);
            weekly = Optional.of(new Channel("weekly", release.name(), release.name() + "/", "")
                    .replacing(
                            weekly,
                            Instant.now().minus(Duration.ofDays(move.getValue()).plusMinutes(move.getValue()))));
        }
        site.replace(weekly, weekly.orElseThrow(), keys);
        IOFunction<String, Cli.Result> promote =
                words -> cli.run((Object[]) ("promote --to site --channel Office " + words).split(" "));

        promote.apply("1 --days 3").failed(2, "go together");
        promote.apply("1 --from wekly --days 3").failed(2, "has no channel wekly");
        promote.apply("2 --from weekly --days 3").failed(2, "for 2 days and 0 h, not 3 days", "promote it later");
        promote.apply("1 --from weekly --days 8").failed(2, "for 7 days");
        promote.apply("1 --from weekly --days 7").succeeded();
        assertThat(site.current(IMAGE, "office")).contains(IMAGE.withVersion("1"));
        cli.run("promote", "2", "--to", "site", "--withdraw").succeeded();
        promote.apply("2 --from weekly --days 1").failed(2, "was withdrawn from weekly");
        cli.run("promote", "1", "--to", "site", "--channel", "../x").failed(2, "cannot name a channel");
    }

    @Test
    void aPublisherWhoWaitedForTheLockDoesNotMoveAChannelBack() throws IOException {
        var cli = new Cli(work).env("ONEBIT_OS_KEYS", keys.folder());
        publish(to("folder"), releases.make("1"));
        Task<Cli.Result> slower;
        try (var _ = site.lock()) {
            slower = Task.start(() -> cli.run("promote", "1", "--to", "site", "--channel", "lab"));
            var waiter = "(?s).*-> POSIX[^\\n]*:%s .*"
                    .formatted(Files.getAttribute(site.folder().resolve(".lock"), "unix:ino"));
            while (!Files.readString(Path.of("/proc/locks")).matches(waiter)) {
                assertThat(slower.finishesWithin(Duration.ofMillis(20))).isFalse();
            }
            site.replace(Optional.empty(), new Channel("lab", IMAGE.withVersion("2"), "", ""), keys);
        }

        slower.await().failed(2, "the lab channel is at 2");
    }

    @Test
    void gitHubKeepsAChannelThatSomeoneElseHasMovedMeanwhile() throws IOException {
        publish(to("github"), releases.make("1"));
        var read = to("github").target().channel(IMAGE, "weekly");
        publish(to("github"), releases.make("3"));

        assertThatThrownBy(() -> to("github")
                        .target()
                        .replace(read, new Channel("weekly", IMAGE.withVersion("2"), "", ""), keys))
                .isInstanceOf(TryLater.class);
        assertThat(to("github").target().current(IMAGE, "weekly")).contains(IMAGE.withVersion("3"));
    }

    @Test
    void aReleaseThatHasLostAFileCannotBePromoted() throws IOException {
        publish(to("folder"), releases.make("1"));
        var first = IMAGE.withVersion("1");
        for (var file : List.of(first.file("root"), Checksums.SIGNATURE)) {
            Files.delete(site.folderOf(first).resolve(file));
            assertThatThrownBy(() -> to("folder").promote(first, Channel.STABLE, WAIVED))
                    .hasMessageContaining("lacks " + file);
        }
        assertThat(site.channel(IMAGE, Channel.STABLE)).isEmpty();
    }

    @Test
    void aListThatLagsNeitherFailsAReleaseNorDeletesIt() throws IOException {
        hub.listLags = true;
        hub.notYetPublic.set(1);
        var release = releases.make("1");
        publish(to("github"), release);
        publish(to("github"), release);
        to("github").prune(IMAGE, 1);

        assertThat(hub.releases).hasSize(1);
        assertThat(to("github").target().channel(IMAGE, "weekly").orElseThrow().url())
                .endsWith("/releases/download/1bit-os_stock_1/");
    }

    @Test
    void whatBoxesCouldNotReadFromGitHubMovesNoChannel() throws IOException {
        hub.refs.add("heads/main");
        assertThatThrownBy(() -> to("github").target().requireUsable(IMAGE.withVersion("1~rc1")))
                .hasMessageContaining("cannot be one");
        hub.isPrivate = true;
        assertThatThrownBy(() -> to("github").target().requireUsable(IMAGE)).hasMessageContaining("is private");
        assertThatThrownBy(() -> publish(to("github"), releases.make("1"))).hasMessageContaining("its public address");
        assertThat(to("github").target().channels(IMAGE)).isEmpty();
    }
}
