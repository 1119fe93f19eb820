package onebit.os.release.gate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import onebit.os.base.Json;
import onebit.os.release.gate.SpeedSamples.Verdict;
import org.junit.jupiter.api.Test;

/** The verdict on samples that `vm-tests/bench against` recorded with SmolLM2-135M, on a shared host's two cores. */
class SpeedSamplesTest {
    private static final Recorded RECORDED =
            Json.MAPPER.readValue(GateOutputTest.recorded("speeds.json"), Recorded.class);

    /**
     * Each list has the prompt speed and the generation speed of one comparison.
     *
     * @param noisy an engine against itself, while the host was at its busiest
     */
    record Recorded(List<List<SpeedSamples>> itself, List<List<SpeedSamples>> throttled, List<SpeedSamples> noisy) {}

    private static List<Verdict> afterEachRound(SpeedSamples all) {
        return IntStream.rangeClosed(1, all.before().size())
                .mapToObj(rounds -> new SpeedSamples(
                                all.before().subList(0, rounds), all.after().subList(0, rounds))
                        .verdict())
                .toList();
    }

    @Test
    void anEngineAgainstItselfPassesAndIsNeverCalledSlower() {
        assertThat(RECORDED.itself().stream().flatMap(List::stream))
                .isNotEmpty()
                .allSatisfy(samples -> assertThat(afterEachRound(samples))
                        .doesNotContain(Verdict.SLOWER)
                        .endsWith(Verdict.PASS));
    }

    @Test
    void anEngineThatIsStoppedForAFifthOfTheTimeFails() {
        assertThat(RECORDED.throttled())
                .isNotEmpty()
                .allSatisfy(comparison -> assertThat(
                                comparison.stream().flatMap(samples -> afterEachRound(samples).stream()))
                        .contains(Verdict.SLOWER)
                        .doesNotContain(Verdict.PASS));
    }

    @Test
    void heavyNoiseNeitherMakesUpASlowDownNorHidesOne() {
        assertThat(RECORDED.noisy()).isNotEmpty().allSatisfy(samples -> {
            var slower = new SpeedSamples(
                    samples.before(),
                    samples.after().stream().map(speed -> speed * 0.8).toList());

            assertThat(afterEachRound(samples)).doesNotContain(Verdict.SLOWER);
            assertThat(afterEachRound(slower)).doesNotContain(Verdict.PASS).endsWith(Verdict.SLOWER);
        });
    }
}
