package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.debian.Tools;
import onebit.os.engine.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.release.gate.GateReport;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.tree.HostFolder;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The gate with the real tools of a real image. With no GPU and only the probe model, it must fail, row by row. */
class GateTest {
    @TempDir
    static Path work;

    private static Cli cli;

    @BeforeAll
    static void storeABase() throws IOException {
        cli = new Cli(work);
        var root = Shared.STORE.scratchFolder();
        DiskImage.withRoot(SharedImage.path(), tree -> {
            HostFolder.write(tree.filter(path -> !path.matches("/usr/lib/(modules|firmware)(/.*)?")), root);
            return root;
        });
        Files.write(work.resolve("probe.gguf"), ProbeModel.gguf());
        Shared.write(work.resolve("text"), "abcdefghijklmnopqrstuvwxyz ".repeat(50));
        Shared.PACKAGES
                .toolbox(Tools.RELEASE)
                .sandboxOf(root)
                .writable(work, "/work")
                .run("sh", "-ec", """
                cd /work; llama-perplexity -m probe.gguf -f text -c 512 --chunks 1 --kl-divergence-base probe.kld
                cp probe.gguf changed.gguf; sha256sum *.gguf *.kld >SHA256SUMS; echo >>changed.gguf""");
        Shared.write(work.resolve("gate.toml"), """
                [gate]
                manifest = "SHA256SUMS"
                models = [
                  { name = "probe", file = "probe.gguf", base = "probe.kld" },
                  { name = "changed", file = "changed.gguf" },
                ]
                """);
    }

    private static GateReport check(Cli.Result result, String folder) throws IOException {
        result.failed(1, "the hardware gate failed: gpu, ops, kat probe");
        var report = GateReport.read(work.resolve(folder)).getFirst();
        var image = DiskImage.read(SharedImage.path());
        assertThat(report.subject().is(image.manifest(), image.commandLine()))
                .as(report.subject().toString())
                .isTrue();
        assertThat(result.out())
                .startsWith("## Vulkan hardware gate: FAIL (")
                .contains(
                        "| gpu | FAIL |",
                        "| ops | SKIP | - | it ran no case",
                        "'Paris' is not in",
                        "| needle probe | FAIL",
                        "| repeat probe | PASS",
                        "| nan probe | PASS",
                        "| kld probe | PASS",
                        "| placement probe | FAIL",
                        "| bench probe | REC",
                        "| kat changed | SKIP | - | changed.gguf does not match the manifest");
        return report;
    }

    @Test
    void onThisHostKernelAndFirmwareAreUntested() throws IOException {
        // Without the host's GPU, should it have one.
        var result = new Cli(work)
                .through("unshare", "-rm", "sh", "-c", "mount -t tmpfs none /sys/bus && exec \"$@\"", "-")
                .run("gate", "--local", SharedImage.path(), "--settings", "gate.toml", "-o", "local");
        assertThat(check(result, "local").markdown()).contains("kernel and firmware are untested");
    }

    @Test
    void onABoxItIsBoundToWhatTheBoxRunsAndLeavesItServing() throws IOException {
        try (var vm = SharedImage.boot(spec -> spec)) {
            vm.awaitHealthy();
            var result = cli.run("gate", "vm", "-F", vm.ssh().config(), "--settings", "gate.toml", "-o", "box");
            assertThat(check(result, "box").local()).isFalse();
            assertThat(result.out()).contains("| ring timeouts | PASS");
            vm.awaitHealthy();
            assertThat(vm.shell("flock -n /run/lock/1bit-gpu.lock echo free")).isEqualTo("free");
        }
    }
}
