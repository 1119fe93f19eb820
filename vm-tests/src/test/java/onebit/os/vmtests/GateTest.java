package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.release.gate.GateReport;
import onebit.os.release.gate.Row;
import onebit.os.store.FileStamp;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The gate with the real tools of a real image. With no GPU it must fail, but each other row is judged. */
@LongTest
class GateTest {
    private static final String CONTEXT = "llama.context_length";

    @TempDir
    Path work;

    // Without the host's GPU, should it have one.
    private Cli.Result local(String... more) throws IOException {
        return new Cli(work)
                .through("unshare", "-rm", "sh", "-c", "mount -t tmpfs none /sys/bus && exec \"$@\"", "-")
                .run(gate(List.of("--local", SharedImage.path()), more));
    }

    private static Object[] gate(List<Object> where, String... more) {
        return Stream.of(List.of("gate", "--settings", "gate.toml", "-o", "reports"), where, List.of(more))
                .flatMap(List::stream)
                .toArray();
    }

    private void settings(String models) throws IOException {
        Shared.write(work.resolve("gate.toml"), "[gate]\nmanifest = \"SHA256SUMS\"\nmodels = [%s]\n".formatted(models));
    }

    private GateReport report(Cli.Result result) throws IOException {
        result.failed(1, "the hardware gate failed: gpu, ops, ");
        assertThat(result.out())
                .startsWith("## Vulkan hardware gate: FAIL (")
                .contains("| gpu | FAIL |", "| ops | SKIP | - | it ran no test case");
        var report = GateReport.read(work.resolve("reports")).getFirst();
        var image = DiskImage.read(SharedImage.path());
        assertThat(report.subject().is(image.manifest(), image.commandLine()))
                .as(report.subject().toString())
                .isTrue();
        return report;
    }

    /** With a short context its needle is not run, which saves two minutes. */
    private void writeWithShortContext(String name, String quantisation) throws IOException {
        var model = Files.readAllBytes(RealModel.CHAT.quantised(quantisation));
        Files.write(work.resolve(name), TestModels.withNumber(model, CONTEXT, 1024));
    }

    @Test
    void aRealModelPassesAgainstItsBaseAndACoarseQuantisationDoesNot() throws IOException {
        writeWithShortContext("fine.gguf", "Q8_0");
        writeWithShortContext("coarse.gguf", "Q2_K");
        settings("""
                { name = "fine", file = "fine.gguf", base = "bases/chat.kld" },
                { name = "coarse", file = "coarse.gguf", base = "bases/chat.kld" }""");

        assertThat(local("--make-base").succeeded().out()).endsWith("bases/chat.kld\n");
        var result = local();

        assertThat(Shared.judge(work, "sha256sum --check SHA256SUMS").lines()).hasSize(4);
        assertThat(report(result).markdown()).contains("kernel and firmware are untested");
        assertThat(report(result).faults())
                .extracting(Row::check)
                .contains("kld coarse", "long")
                .filteredOn(check -> check.endsWith(" fine"))
                .containsExactly("needle fine", "placement fine");
        assertThat(result.out())
                .contains("| base fine | REC", "| kld fine | PASS", "| kld coarse | FAIL", "| bench fine | REC")
                // The model is too small to multiply.
                .containsPattern(
                        "kat fine \\| WARN .* Paris; the reply was '17 .* not '391' \\(the base's was .*; def add");
    }

    @Test
    void onlyTheMissingGpuAndItsShortContextKeepARealModelFromPassing() throws IOException {
        Files.copy(RealModel.CHAT.quantised("Q8_0"), work.resolve("chat.gguf"));
        settings("{ name = \"chat\", file = \"chat.gguf\", base = \"chat.kld\" }");

        local("--make-base").succeeded();

        assertThat(report(local()).faults())
                .extracting(Row::check)
                .isSubsetOf("gpu", "ops", "placement chat", "long", "ring timeouts");
    }

    @Test
    void aLongPromptGoesThroughAndABaseIsNeverReplaced() throws IOException {
        Files.write(work.resolve("long.gguf"), TestModels.withNumber(ProbeModel.gguf(), CONTEXT, 32_768));
        settings("{ name = \"long\", file = \"long.gguf\", base = \"long.kld\" }");
        Shared.write(work.resolve("short.txt"), "Too short.");

        local("--make-base", "--text", "short.txt").failed(2, "short.txt has 10 characters");
        local("--make-base").succeeded();
        var logits = FileStamp.of(work.resolve("long.kld"));
        assertThat(local("--make-base").succeeded().err()).contains("Each base is there already");
        assertThat(FileStamp.of(work.resolve("long.kld"))).isEqualTo(logits);

        // The probe knows no code, and neither did it for the base.
        assertThat(local().out()).containsPattern("\\| long long \\| WARN \\| \\d+ \\| 30\\d{3} tokens; the reply was");
    }

    @Test
    void onABoxItIsBoundToWhatTheBoxRunsAndLeavesItServing() throws IOException {
        // Logits that a user has made by hand. One chunk of them is quick under emulation.
        Files.write(work.resolve("probe.gguf"), ProbeModel.gguf());
        Shared.write(work.resolve("text"), "abcdefghijklmnopqrstuvwxyz ".repeat(50));
        SharedImage.onHost().writable(work, "/work").run("sh", "-ec", """
                cd /work; llama-perplexity -m probe.gguf -f text -c 512 --chunks 1 --kl-divergence-base probe.kld
                sha256sum *.gguf *.kld >SHA256SUMS""");
        var logits = FileStamp.of(work.resolve("probe.kld"));

        makeTheBaseAndGateOnABox();

        assertThat(FileStamp.of(work.resolve("probe.kld"))).isEqualTo(logits);
    }

    @Test
    void aBoxComparesItsEngineWithAnImageThatItHasNotInstalled() throws IOException {
        Files.write(work.resolve("probe.gguf"), ProbeModel.gguf());
        Shared.judge(work, "sha256sum *.gguf >SHA256SUMS");
        settings("{ name = \"probe\", file = \"probe.gguf\" }");
        var old = impossiblyFastImage();
        try (var vm = SharedImage.boot(spec -> spec)) {
            vm.awaitHealthy();

            var result = new Cli(work).run(gate(List.of("vm", "-F", vm.ssh().config()), "--against", old.toString()));

            result.failed(1, "the comparison with 0~old failed", "tg128 probe is slower");
            assertThat(result.out())
                    .containsPattern("reply story probe .* SAME")
                    .contains("| 1000000000.0 ± 0.0 t/s |");
            vm.awaitHealthy();
            assertThat(vm.shell("grep -c 1bit-gate /proc/mounts; true")).isEqualTo("0");
        }
    }

    @Test
    void aBoxMakesAWholeBase() throws IOException {
        Files.write(work.resolve("probe.gguf"), ProbeModel.gguf());

        makeTheBaseAndGateOnABox();
    }

    /** Its llama-bench gives a speed that nothing real could match, and so shows whose tools ran. */
    static Path impossiblyFastImage() throws IOException {
        return new TestProject("gate-old").overlay("/usr/bin/llama-bench", """
        #!/bin/sh
        echo '{"n_prompt":512,"n_gen":0,"avg_ts":1e9}'; echo '{"n_prompt":0,"n_gen":128,"avg_ts":1e9}'
        """).build("--version", "0~old");
    }

    private void makeTheBaseAndGateOnABox() throws IOException {
        Files.write(work.resolve("changed.gguf"), ProbeModel.gguf());
        settings("""
                { name = "probe", file = "probe.gguf", base = "probe.kld" },
                { name = "changed", file = "changed.gguf" }""");
        try (var vm = SharedImage.boot(spec -> spec)) {
            vm.awaitHealthy();
            var box = List.<Object>of("vm", "-F", vm.ssh().config());

            new Cli(work).run(gate(box, "--make-base")).succeeded();
            Files.writeString(work.resolve("changed.gguf"), "\n", StandardOpenOption.APPEND);
            var result = new Cli(work).run(gate(box));

            assertThat(report(result).local()).isFalse();
            assertThat(result.out())
                    .contains(
                            "| needle probe | SKIP | - | the prompt has 2",
                            "| repeat probe | PASS",
                            "| nan probe | PASS",
                            "| kld probe | PASS",
                            "| placement probe | FAIL",
                            "| bench probe | REC",
                            "| kat changed | SKIP | - | changed.gguf does not match the manifest",
                            "| ring timeouts | PASS");
            vm.awaitHealthy();
            assertThat(vm.shell("flock -n /run/lock/1bit-gpu.lock echo free")).isEqualTo("free");
        }
    }
}
