package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Difference;
import onebit.os.base.Sha256;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.gguf.ProbeModel;
import onebit.os.keys.SigningKeys;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.Holds;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.release.SignedRelease;
import onebit.os.release.Site;
import onebit.os.release.guard.Host;
import onebit.os.release.weekly.Report;
import onebit.os.release.weekly.Settings;
import onebit.os.release.weekly.Weekly;
import onebit.os.testing.FileServer;
import onebit.os.testing.Mishaps;
import onebit.os.testing.Program;
import onebit.os.testing.Shared;
import onebit.os.testing.TestJob;
import onebit.os.testing.TestTags;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The whole job for a public stock image and a private hrx one, after runs that were killed. */
@LongTest
class WeeklyRunTest {
    @Test
    void bothAreReleasedOnceEachToItsOwnTargetWithTheEnginesBump(@TempDir Path work) throws IOException {
        var job = new TestJob(work);
        var stack = job.stack;
        // The job's clone lies elsewhere.
        stack.project.write(
                Pins.FILE,
                Files.readString(stack.project.folder.resolve(Pins.FILE)).replace("\"../", "\"" + work + "/"));
        stack.lockWithLlamaServer();
        job.push();
        var fork = stack.swapAnArchitecture();
        stack.engine.link(PinName.LLAMA_CPP, fork).commit("Take the new llama.cpp");
        var office = new Site(work.resolve("office"));

        try (var listener = new FileServer(work)) {
            Shared.write(work.resolve("ping"), "");
            Shared.write(job.settings, """
                    repository = "origin.git"
                    state = "state"
                    images = [{ engine = "stock", targets = ["web"] }, { engine = "hrx", targets = ["office"] }]
                    targets = { web = { folder = "site", move-to = "none" }, office = { folder = "office", private-kernels = true, move-to = "none" } }
                    bump.debian = false
                    guard.memory-to-start-mib = 512
                    notify.ping = "%sping"
                    """.formatted(listener.address()));
            Mishaps.kill(
                    job.cli.builder(job.weekly("--engine", "stock")),
                    Duration.ofSeconds(60),
                    3,
                    () -> assertThat(new Site(job.site).releases()).isEmpty());

            var report = runWithoutAskingForKvm(job);
            assertThat(report.passed()).as(report.summary()).isTrue();
            assertThat(report.published).containsExactly("stock " + report.version, "hrx " + report.version);
            assertThat(report.pinsMoved).extracting(Difference::name).containsExactly("llama.cpp", "engine");
            assertThat(listener.requests).containsExactly("/ping");

            var again = runWithoutAskingForKvm(job);
            assertThat(again.summary()).startsWith("no release");
            assertThat(again.notes)
                    .filteredOn(note -> note.contains("its inputs are those of"))
                    .hasSize(2);
        }

        assertThat(new Site(job.site).releases())
                .extracting(ReleaseName::engine)
                .containsExactly("stock");
        assertThat(office.releases()).hasSize(1);
        var manifest = SignedRelease.read(office.folderOf(office.releases().getFirst()), new SigningKeys(job.keys))
                .manifest();
        assertThat(manifest.privateKernels()).isTrue();
        assertThat(manifest.pins()).extracting(Manifest.Pin::value).contains(fork);
        job.pull();
        assertThat(stack.pinned(PinName.LLAMA_CPP)).isEqualTo(fork);
        assertThat(stack.project.folder.resolve(BuildRecord.FILE)).exists();
    }

    /** The steps that boot a VM are left out: the test above has them. */
    @Test
    void aReleaseThatDoesNotCompileIsNamedByItsTagAndTheHoldForItWorks(@TempDir Path work) throws IOException {
        var job = new TestJob(work);
        var stack = job.stack;
        TestTags.track(stack);
        job.push();
        Files.writeString(job.settings, Files.readString(job.settings).replace("stock", "hrx"));
        var good = stack.engine.head();
        stack.engine.write("serve.c", "not C").link(PinName.LLAMA_CPP, stack.swapAnArchitecture());
        var bad = TestTags.release(stack.engine, "v2026.48");
        var withoutVm =
                "*'--step preflight') mkdir -p %1$s; printf 2027.01 >%1$s/version; exit ;; *'--step updates'* | *' test '*) exit"
                        .formatted(job.state.resolve("run/work"));

        var failed = run(job, withoutVm, Host.THIS);
        assertThat(failed.summary())
                .contains(
                        "failed at 'lock engine hrx': compile error",
                        "The culprit is engine, from v2026.47 at %s to v2026.48 at %s".formatted(good, bad));

        stack.project.write(Holds.FILE, "[pins.engine]\ntag = \"v2026.47\"\nreason = \"v2026.48 does not compile\"\n");
        job.push();
        var passed = run(job, withoutVm, Host.THIS);
        assertThat(passed.summary()).startsWith("released hrx");
        job.pull();
        assertThat(stack.pinned(PinName.ENGINE)).isEqualTo(good);
        assertThat(BuildRecord.read(stack.definition()).pins()).startsWith(good);
    }

    /** The host only seems to have the GPU, so the gate's own checks are left out, and so are the steps that boot a VM. */
    @Test
    void aSlowDownAgainstStableStopsTheReleaseUntilItIsWaived(@TempDir Path work) throws IOException {
        var job = new TestJob(work);
        var probe = Files.write(work.resolve("probe.gguf"), ProbeModel.gguf());
        Shared.write(work.resolve("SHA256SUMS"), Sha256.of(probe).hex() + "  probe.gguf\n");
        var gate = "[gate]\nmanifest = \"SHA256SUMS\"\nmodels = [{ name = \"probe\", file = \"probe.gguf\" }]\n";
        job.settings(gate);
        var host = new Host(work.resolve("host"));
        Shared.write(host.root().resolve("sys/bus/pci/drivers/amdgpu/0000:c1:00.0/device"), "0x1586\n");
        Files.createSymbolicLink(host.root().resolve("proc"), Path.of("/proc"));
        var cases = "*'--step updates'*) exec cp %s %s ;; *' --against '*) ;; *' test '* | *' gate '*) exit"
                .formatted(GateTest.impossiblyFastImage(), job.state.resolve("run/work/stock/stable.raw"));

        assertThat(run(job, cases, host).summary())
                .contains("failed at 'gate stock against stable': test failed", "probe is slower");
        assertThat(new Site(job.site).releases()).isEmpty();

        job.settings(gate + "waivers = [{ against = \"0~old\", reason = \"it cures a hang\" }]\n");
        var waived = run(job, cases, host);
        assertThat(waived.summary()).startsWith("released stock");
        assertThat(Path.of(waived.folder, "stock"))
                .isDirectoryRecursivelyContaining(file -> file.toString().endsWith(".md")
                        && Uncheck.get(() -> Files.readString(file)).contains("Waived: it cures a hang"));
    }

    /** The stand-in engine runs on any CPU, so the preflight looks only at the stock image. */
    private static Report runWithoutAskingForKvm(TestJob job) throws IOException {
        return run(job, "*'--step preflight') set -- \"$@\" --engine stock", Host.THIS);
    }

    /** {@code cases} are arms of a shell's `case` over each step's command line. */
    private static Report run(TestJob job, String cases, Host host) throws IOException {
        var self = new ArrayList<>(List.of(
                "env",
                "ONEBIT_OS_KEYS=" + job.keys,
                "sh",
                "-c",
                "case \"$*\" in " + cases + " ;; esac; exec \"$@\"",
                "sh"));
        self.addAll(Program.command());
        return new Weekly(
                        Settings.read(job.settings, Optional.empty()),
                        self,
                        List.of("--settings", job.settings.toString()),
                        host)
                .run(Weekly.Mode.RELEASE);
    }
}
