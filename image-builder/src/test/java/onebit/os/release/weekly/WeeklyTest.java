package onebit.os.release.weekly;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.channel.Channel;
import onebit.os.crypto.Checksums;
import onebit.os.definition.Definition;
import onebit.os.keys.SigningKeys;
import onebit.os.release.SignedRelease;
import onebit.os.release.Site;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Mishaps;
import onebit.os.testing.Shared;
import onebit.os.testing.TestJob;
import onebit.os.testing.TestProxy;
import onebit.os.testing.TestReleases;
import org.apache.commons.io.function.IORunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The job's paths that need no image. */
@Tag("slow")
class WeeklyTest {
    private final TestJob job;

    WeeklyTest(@TempDir Path work) throws IOException {
        job = new TestJob(work.resolve("größe 5%"));
    }

    @Test
    void versionsRiseWithinAWeekEvenAfterPruning() {
        var day = LocalDate.of(2027, 1, 3);
        assertThat(Preflight.nextVersion(day, List.of("2026.52"))).isEqualTo("2026.53");
        assertThat(Preflight.nextVersion(day, List.of("2026.53"))).isEqualTo("2026.53.1");
        assertThat(Preflight.nextVersion(day, List.of("2026.53.9", "2030.01"))).isEqualTo("2026.53.10");
    }

    /** Leaves what a run leaves that is killed after its tests: a bump in its clone, and a release not yet published. */
    private Path leaveUnfinished() throws IOException {
        var settings = Settings.read(job.settings, Optional.empty());
        var workspace = Workspace.of(settings, false);
        var clone = Clone.of(settings, workspace);
        clone.refresh();
        clone.commitIfChanged(List.of(Shared.write(workspace.checkout().resolve("bumped"), "yes")), "Bump");
        var release = workspace.release(settings.images().getFirst());
        Files.createDirectories(release.resolveSibling(""));
        Files.move(
                new TestReleases(job.folder.resolve("made"), new SigningKeys(job.keys))
                        .make("2026.01")
                        .folder(),
                release);
        AtomicFile.writeString(workspace.pending(), Json.pretty(new Workspace.Pending("2026.01", List.of("stock"))));
        return release;
    }

    private void breakTheDefinition() throws IOException {
        job.stack.project.write(Definition.FILE_NAME, "[image]\npackages = [\"no-such-package\"]\n");
        job.push();
    }

    @Test
    void finishesAKilledRunOnceThenReportsItsOwnFailureToAll() throws IOException {
        try (var listener = new FileServer(job.folder);
                var proxy = new TestProxy()) {
            job.cli.env("http_proxy", proxy.address()).env("no_proxy", "none");
            job.settings("[notify]\nwebhook = \"%shook-secret\"\nping = \"%1$sping\"".formatted(listener.address()));
            listener.statuses.addAll(List.of(503, 200, 200));
            leaveUnfinished();
            Shared.write(job.site.resolve(".1bit-os_stock_2026.01.part/half"), "");
            breakTheDefinition();
            for (int run = 0; run < 2; run++) {
                job.cli
                        .run(job.weekly())
                        .failed(
                                1,
                                "failed at 'check stock': pin mismatch",
                                "The last release, stock 2026.01, is 0 days old");
            }
            assertThat(listener.requests).containsExactly("/hook-secret", "/hook-secret", "/hook-secret");
            assertThat(proxy.requests).containsOnly("POST " + listener.address() + "hook-secret");
        }
        assertThat(job.reports())
                .extracting(report -> report.get("published").toString())
                .containsExactly("[\"stock 2026.01\"]", "[]");
        assertThat(Io.list(job.site))
                .extracting(file -> String.valueOf(file.getFileName()))
                .containsExactly(".lock", "1bit-os_stock.weekly", "1bit-os_stock_2026.01", "index.html");
        job.pull();
        assertThat(job.stack.project.folder.resolve("bumped")).exists();
        assertThat(Path.of(job.reports().getLast().get("folder").asString(), "report.md"))
                .content()
                .contains("Exit status 1", "no-such-package was added", "/1bit-os check -f 1bit-os.toml --offline")
                .doesNotContain("hook-secret");
        job.cli.run(job.weekly("--status")).failed(1, "no good run");
    }

    @Test
    void aFullDiskOrAKillNeverShowsHalfARelease() throws IOException {
        var release = SignedRelease.read(leaveUnfinished(), new SigningKeys(job.keys));
        var site = new Site(job.site);
        Mishaps.withLittleRoom(job.site, 16_384, job.cli.builder(job.weekly()))
                .failed(1, "failed at 'publish stock': disk full");
        assertThat(site.releases()).isEmpty();

        // No run may get as far as a build.
        breakTheDefinition();
        IORunnable requireWholeOrAbsent = () -> {
            for (var name : site.releases()) {
                assertThat(SignedRelease.read(site.folderOf(name), new SigningKeys(job.keys))
                                .sums())
                        .isEqualTo(release.sums());
            }
            site.channel(release.name(), Channel.WEEKLY)
                    .ifPresent(channel ->
                            assertThat(site.folderOf(channel.release())).exists());
        };
        Mishaps.kill(job.cli.builder(job.weekly()), Duration.ofSeconds(4), 5, requireWholeOrAbsent);

        job.cli.run(job.weekly()).failed(1, "failed at 'check stock'");
        requireWholeOrAbsent.run();
        assertThat(site.current(release.name(), Channel.WEEKLY)).contains(release.name());
        job.pull();
        assertThat(job.stack.project.folder.resolve("bumped"))
                .as("%s", job.reports())
                .exists();
    }

    @Test
    void aBumpIsPushedAfterAMergeThatWasKilled() throws IOException {
        leaveUnfinished();
        job.stack.project.write("added", "upstream");
        breakTheDefinition();
        var settings = Settings.read(job.settings, Optional.empty());
        var clone = Clone.of(settings, Workspace.of(settings, false));
        Files.writeString(clone.folder().resolve(Definition.FILE_NAME), "[ima");
        Files.writeString(clone.folder().resolve("added"), "ups");

        clone.push();

        job.pull();
        assertThat(job.stack.project.folder.resolve("bumped")).exists();
    }

    @Test
    void aRefusedReleaseIsNotRetriedAndItsBumpIsNotPushed() throws IOException {
        Files.delete(leaveUnfinished().resolve(Checksums.SIGNATURE));
        breakTheDefinition();
        job.cli.run(job.weekly()).failed(1, "pin mismatch", "released nothing yet");
        assertThat(job.reports().getLast().at("/steps/0/failures").findValuesAsString("cause"))
                .containsExactly("publish refused");
        job.pull();
        assertThat(job.stack.project.folder.resolve("bumped")).doesNotExist();
        assertThat(new Site(job.site).releases()).isEmpty();
    }

    @Test
    void aSecondRunLeavesTheFirstAloneAndEndsWhatAKilledOneLeft() throws IOException {
        try (var silent = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            Files.writeString(
                    job.settings,
                    Files.readString(job.settings)
                            .replace("origin.git", "http://127.0.0.1:%d/os.git".formatted(silent.getLocalPort())));
            var first = job.cli.builder(job.weekly()).start();
            try (var _ = silent.accept()) {
                var cloning = first.children().findFirst().orElseThrow();
                job.cli.run(job.weekly()).failed(75, "another run is under way");
                assertThat(job.cli.run(job.weekly("--status")).out()).startsWith("Under way: step 1 of 13, 'clone'");
                first.destroyForcibly().onExit().join();
                assertThat(cloning.info().command()).isPresent();
                assertThat(job.cli.run(job.weekly("--status")).out()).doesNotContain("Under way");
                job.settings("");
                job.cli.run(job.weekly("--preflight")).succeeded();
                assertThat(cloning.info().command()).isEmpty();
            }
        }
    }

    @Test
    void onATerminalItCountsItsStepsAndAtTheEndItPrunesTheCache() throws IOException {
        var entry = Shared.write(job.folder.resolve("cache/outputs/" + "0".repeat(64)), "x".repeat(4096));
        job.cli.env("ONEBIT_OS_CACHE", job.folder.resolve("cache")).env("ONEBIT_OS_CACHE_LIMIT", "1K");
        var builder = job.cli.builder(job.weekly("--preflight"));

        var shown = Cli.finish(builder.command("script", "-qec", Text.shellWords(builder.command()), "/dev/null"), "");

        assertThat(shown.succeeded().out()).containsPattern("\\[2/2] 0:00:\\d\\d  preflight passed, in \\d+ s");
        assertThat(entry).doesNotExist();
    }

    @Test
    void thePreflightRefusesAnImageThatWouldNeverLookForAnUpdate() throws IOException {
        Files.writeString(job.settings, Files.readString(job.settings).replace("move-to = \"none\"", ""));

        job.cli
                .run(job.weekly())
                .failed(1, "failed at 'preflight': publish refused", "has no update address", "move-to = \"none\"");
    }

    @Test
    void doctorNamesAJobThatStartsAnotherCopy() throws IOException {
        var schedule = new Schedule(Settings.read(job.settings, Optional.empty()), List.of());
        var both = schedule.cronLine() + "\n"
                + schedule.cronLine().replace(Places.launcher().toString(), "/opt/old/1bit-os");
        var crontab = Shared.write(job.folder.resolve("bin/crontab"), "#!/bin/sh\necho " + Text.shellWord(both));
        assertThat(crontab.toFile().setExecutable(true)).isTrue();

        var said = job.cli
                .env("PATH", crontab.getParent() + ":" + System.getenv("PATH"))
                .run("doctor", "--offline");

        assertThat(said.out().lines().filter(line -> line.contains("weekly job")))
                .singleElement()
                .asString()
                .contains("starts /opt/old/1bit-os");
    }

    @Test
    void statusFailsAfterEightDays() throws IOException {
        var settings = Settings.read(job.settings, Optional.empty());
        new Status(Instant.now().minus(Duration.ofHours(191)).toString(), "", "", "").save(settings);
        job.cli.run(job.weekly("--status", "--json")).succeeded();
        new Status(Instant.now().minus(Duration.ofHours(193)).toString(), "", "", "").save(settings);
        job.cli.run(job.weekly("--status")).failed(1, "over eight days");
    }

    @Test
    void theTimerIsOneThatSystemdAccepts() throws IOException {
        job.settings("[schedule]\nday = \"Monday\"\ntime = \"4:05\"");
        var schedule = new Schedule(
                Settings.read(job.settings, Optional.empty()), List.of("--settings", job.settings.toString()));
        assertThat(schedule.cronLine()).startsWith("5 4 * * 1 ").contains("größe 5\\%/weekly.toml'");
        for (var unit : schedule.units().entrySet()) {
            Shared.write(job.folder.resolve(unit.getKey()), unit.getValue());
        }
        assertThat(Shared.judge(
                        job.folder,
                        "mkdir /run; SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no ./*.timer ./*.service"))
                .contains("OnCalendar: Mon *-*-* 04:05:00", "größe 5%/weekly.toml");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            [schedule]\\nday = "sundy"        | a day of the week
            [bump]\\nas-of = "1.11.2026"      | YYYY-MM-DD
            [notify]\\nweb-hook = "x"         | write 'webhook'
            [[images]]\\ntargets = ["wbe"]    | one of [web]
            [[images]]\\nengine = "stock"     | listed twice
            [targets.hub]\\ngithub = "o/r"    | 'token-file' is missing
            """)
    void badSettingsAreRefusedWithTheirLine(String tables, String message) throws IOException {
        job.settings(tables.replace("\\n", "\n"));
        job.cli.run(job.weekly()).failed(2, "weekly.toml:", message);
        assertThat(job.state).doesNotExist();
    }
}
