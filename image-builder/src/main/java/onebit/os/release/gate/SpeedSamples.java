package onebit.os.release.gate;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.Mean;
import org.apache.commons.statistics.descriptive.StandardDeviation;
import org.apache.commons.statistics.distribution.TDistribution;

/** Tokens per second of an old and a new engine. The samples at one index are from one round, and so met the same heat and load. */
public record SpeedSamples(List<Double> before, List<Double> after) {
    static final int MIN_ROUNDS = 8;

    /** On a shared host, single runs of one engine differ by a fifth, and a verdict needs many rounds. */
    static final int MAX_ROUNDS = 120;

    /** A smaller loss never fails, however steady the figures are. */
    private static final double TOLERATED = 0.97;

    /** A pass must rule out a loss this large. */
    private static final double RULED_OUT = 0.90;

    public enum Verdict {
        PASS,
        SLOWER,
        /** The noise could hide a slow-down. */
        UNDECIDED
    }

    static SpeedSamples empty() {
        return new SpeedSamples(new ArrayList<>(), new ArrayList<>());
    }

    /**
     * A paired t-test on the logarithms. It is made again after each round, so a failure needs 99.9 % confidence, or
     * chance alone would often give one.
     */
    @com.fasterxml.jackson.annotation.JsonProperty
    public Verdict verdict() {
        if (before.size() < MIN_ROUNDS) {
            return Verdict.UNDECIDED;
        }
        if (ratio(0.999) < 1 && ratio(0.5) < TOLERATED) {
            return Verdict.SLOWER;
        }
        return ratio(0.025) > RULED_OUT ? Verdict.PASS : Verdict.UNDECIDED;
    }

    /** The old speed, the new one, and the change with its 95 % interval. */
    List<String> cells() {
        return List.of(
                spread(before),
                spread(after),
                String.format(Locale.ROOT, "%+.1f %% (%+.1f to %+.1f)", percent(0.5), percent(0.025), percent(0.975)));
    }

    private double percent(double probability) {
        return 100 * (ratio(probability) - 1);
    }

    /** The new/old speed ratio that the true ratio is below with this probability. */
    private double ratio(double probability) {
        int count = before.size();
        var logs = IntStream.range(0, count)
                .mapToDouble(round -> Math.log(after.get(round) / before.get(round)))
                .toArray();
        double error = StandardDeviation.of(logs).getAsDouble() / Math.sqrt(count);
        return Math.exp(Mean.of(logs).getAsDouble()
                + error * TDistribution.of(count - 1).inverseCumulativeProbability(probability));
    }

    private static String spread(List<Double> speeds) {
        var values = speeds.stream().mapToDouble(Double::doubleValue).toArray();
        return String.format(
                Locale.ROOT,
                "%.1f ± %.1f t/s",
                Mean.of(values).getAsDouble(),
                StandardDeviation.of(values).getAsDouble());
    }
}
