package onebit.os.agent.tuning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.Test;

class BatchContestTest {
    private static final Map<Integer, Integer> EQUAL = Map.of(256, 1000, 512, 1000, 1024, 1000, 2048, 1000);

    private final Random random = new Random(1);

    private static BatchContest from512(IOFunction<Integer, Sample> measure) throws IOException {
        return BatchContest.run(512, BatchContest.SIZES, measure);
    }

    /** Of 1,000 contests, how many this size wins. {@code drift} is what each run loses to the one before. */
    private int wins(int size, Map<Integer, Integer> speeds, double noise, double drift) throws IOException {
        int wins = 0;
        for (int contest = 0; contest < 1000; contest++) {
            var run = new AtomicInteger();
            var result = from512(batch -> new Sample(
                    speeds.get(batch) * (1 + noise * random.nextGaussian() - drift * run.getAndIncrement()), "same"));
            wins += result.winner() == size ? 1 : 0;
        }
        return wins;
    }

    @Test
    void noiseAloneHardlyEverChangesTheSize() throws IOException {
        assertThat(wins(512, EQUAL, 0.005, 0)).isEqualTo(1000);
        assertThat(wins(512, EQUAL, 0.1, 0)).isGreaterThan(975);
    }

    @Test
    void aGpuThatHeatsUpOrCoolsDownFavoursNoSize() throws IOException {
        assertThat(wins(512, EQUAL, 0.005, 0.02)).isEqualTo(1000);
        assertThat(wins(512, EQUAL, 0.005, -0.02)).isEqualTo(1000);
    }

    @Test
    void aRealGainIsFoundAndATinyOneIsNot() throws IOException {
        assertThat(wins(1024, Map.of(256, 900, 512, 1000, 1024, 1090, 2048, 1040), 0.015, 0))
                .isGreaterThan(980);
        assertThat(wins(256, Map.of(256, 160, 512, 95, 1024, 55, 2048, 40), 0.05, 0))
                .isEqualTo(1000);
        assertThat(wins(512, Map.of(256, 900, 512, 1000, 1024, 1020, 2048, 1000), 0.001, 0))
                .isEqualTo(1000);
    }

    @Test
    void eachRoundHasEverySizeOnceInAnotherOrder() throws IOException {
        var order = new ArrayList<Integer>();
        from512(size -> {
            order.add(size);
            return new Sample(1, "");
        });
        assertThat(order).hasSize(20).startsWith(512, 256, 1024, 2048, 256, 1024, 2048, 512, 1024);
    }

    @Test
    void aFasterSizeLosesByOneOtherAnswerOrOneFailure() throws IOException {
        var runs = new AtomicInteger();
        var contest = from512(size -> {
            boolean lastRound = runs.incrementAndGet() > 16;
            if (size == 1024 && lastRound) {
                throw new IOException("loading\nout of memory");
            }
            return new Sample(size == 256 ? 600 : size, size == 2048 && lastRound ? "other" : "same");
        });
        assertThat(contest.winner()).isEqualTo(256);
        assertThat(contest.table()).contains("17 % faster", "failed: out of memory", "other answers");
    }

    @Test
    void nothingWinsAgainstASizeThatCannotBeJudged() throws IOException {
        var runs = new AtomicInteger();
        assertThat(from512(size -> new Sample(size, runs.incrementAndGet() == 8 ? "other" : "same"))
                        .winner())
                .isEqualTo(512);
        assertThatThrownBy(() -> from512(_ -> {
                    throw new IOException("device lost");
                }))
                .hasMessage("device lost");
    }
}
