package onebit.os.release.gate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import onebit.os.base.Io;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files beside this class were recorded from Debian's llama.cpp 0.7.0, with the probe model on a CPU. */
class GateOutputTest {
    static String recorded(String name) {
        return Io.resource(GateOutputTest.class, name);
    }

    private static ToolOutput output(String text) {
        return new ToolOutput(0, text);
    }

    @ParameterizedTest
    @CsvSource({"ops.txt, PASS", "ops-no-cases.txt, SKIP", "ops-no-such-backend.txt, SKIP"})
    void opsPassOnlyWhenCasesRan(String file, Row.Result result) {
        assertThat(output(recorded(file)).ops().result()).isEqualTo(result);
    }

    @Test
    void aToolThatFailsIsMissingOrSaysNothingNeverPasses() {
        assertThat(output(recorded("ops.txt").replace("6/6", "5/6")).ops().result())
                .isEqualTo(Row.Result.FAIL);
        assertThat(new ToolOutput(139, recorded("ops.txt")).ops().result()).isEqualTo(Row.Result.FAIL);
        assertThat(new ToolOutput(127, "not found").ops().result()).isEqualTo(Row.Result.SKIP);
        assertThat(List.of(
                        output("").divergence(),
                        output("").placement("HRX0"),
                        output("").speed(ModelUnderTest.SPEED_TESTS, "")))
                .extracting(Row.Finding::result)
                .containsOnly(Row.Result.SKIP);
    }

    @ParameterizedTest
    @CsvSource({
        "Mean    KLD, 0.010000, PASS", "Mean    KLD, 0.010100, FAIL", "Mean    KLD, -nan, FAIL",
        "99.0%   KLD, 0.210000, FAIL", "99.9%   KLD, 0.210000, PASS", "Same top p, 94.900, FAIL"
    })
    void divergenceIsHeldToItsLimits(String label, String value, Row.Result result) {
        assertThat(recorded("kld.txt")).contains(label + ":");
        assertThat(output(recorded("kld.txt").replaceFirst(label + ": +\\S+", label + ": " + value))
                        .divergence()
                        .result())
                .isEqualTo(result);
    }

    @Test
    void placementNamesWhatRanOffTheGpu() {
        var onCpu = recorded("placement.txt");
        assertThat(output(onCpu).placement("HRX0").detail()).contains("MUL_MAT=15");
        var onGpu = onCpu.replaceAll("(?m)^(?!.*GET_ROWS)(.*?)\\[  CPU", "$1[ HRX0");
        assertThat(output(onGpu).placement("HRX0").result()).isEqualTo(Row.Result.PASS);
        assertThat(output(onGpu.replace(" HRX0", "Vulka")).placement("Vulkan0").result())
                .isEqualTo(Row.Result.PASS);
        assertThat(output(onGpu.replaceFirst("(ROPE.*?) HRX0", "$1  CPU"))
                        .placement("HRX0")
                        .detail())
                .endsWith("{ROPE=1}");
    }

    @Test
    void speedIsRecordedWithItsConditions() {
        assertThat(output(recorded("bench.txt")).speed(ModelUnderTest.SPEED_TESTS, "hot"))
                .isEqualTo(new Row.Finding(Row.Result.REC, "pp512 7428.2 t/s, tg128 1377.6 t/s; hot"));
    }

    @Test
    void onlyRingTimeoutsAreCounted() {
        assertThat(output(
                                "amdgpu 0000:c5:00.0: amdgpu: ring comp_1.1.0 timeout, signaled seq=1\namdgpu: ring gfx_0.0.0 uses VM inv eng 0")
                        .ringTimeouts())
                .isOne();
    }
}
