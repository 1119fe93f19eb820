package onebit.os.agent.accounts;

import java.time.Duration;
import java.util.List;

/** How many times fell below each bound. It is for one thread at a time. */
final class Histogram {
    /** In seconds: from a short prompt in the cache to a long one behind a load. */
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
