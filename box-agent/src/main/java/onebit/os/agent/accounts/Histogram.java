package onebit.os.agent.accounts;

import java.time.Duration;
import java.util.List;

/** A Prometheus histogram of durations. It is not thread-safe. */
final class Histogram {
    /** Bucket bounds in seconds, from a short cached prompt to a long prompt that waits for a model to load. */
    private static final double[] BOUNDS = {0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900};

    private final long[] atMost = new long[BOUNDS.length];
    private long count;
    private double sum;

    void add(Duration time) {
        double seconds = time.toNanos() / 1e9;
        for (int at = 0; at < BOUNDS.length; at++) {
            atMost[at] += seconds <= BOUNDS[at] ? 1 : 0;
        }
        count++;
        sum += seconds;
    }

    void writeTo(Exposition out, String model) {
        for (int at = 0; at < BOUNDS.length; at++) {
            out.sample("_bucket", atMost[at], List.of("model", model, "le", String.valueOf(BOUNDS[at])));
        }
        out.sample("_bucket", count, List.of("model", model, "le", "+Inf"));
        out.sample("_sum", sum, List.of("model", model));
        out.sample("_count", count, List.of("model", model));
    }
}
