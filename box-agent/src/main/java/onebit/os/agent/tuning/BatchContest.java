package onebit.os.agent.tuning;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import onebit.os.base.IoErrors;
import onebit.os.base.Text;
import org.apache.commons.io.function.IOFunction;

/**
 * Micro-batch sizes, measured against the one in force.
 *
 * @param samples of each size that worked in every round
 * @param faults why each other size dropped out
 */
public record BatchContest(int present, SortedMap<Integer, List<Sample>> samples, Map<Integer, String> faults) {
    /** A dense model is often fastest at the low end, and a mixture of experts at the high one. */
    public static final List<Integer> SIZES = List.of(256, 512, 1024, 2048);

    /** With five runs each, chance puts all of one size's ahead of all of another's once in 252 times. */
    public static final int ROUNDS = 5;

    /** A smaller gain is not worth a change, however steady the figures are. */
    private static final double LEAST_GAIN = 1.03;

    /**
     * Each round has every size once, and starts with another one, so that a GPU that heats up slows them all alike.
     *
     * @throws IOException when the size in force cannot be measured
     */
    public static BatchContest run(int present, List<Integer> others, IOFunction<Integer, Sample> measure)
            throws IOException {
        var contest = new BatchContest(present, new TreeMap<>(), new TreeMap<>());
        var order = new ArrayList<>(List.of(present));
        others.stream().filter(size -> size != present).forEach(order::add);
        for (int round = 0; round < ROUNDS; round++) {
            for (int size : order) {
                if (!contest.faults.containsKey(size)) {
                    contest.add(size, measure);
                }
            }
            Collections.rotate(order, -1);
        }
        return contest;
    }

    /** The size in force, unless another has beaten it. */
    public int winner() {
        return samples.keySet().stream()
                .filter(size -> answersAlike(size) && isFaster(size))
                .max(Comparator.comparingDouble(this::median))
                .orElse(present);
    }

    public String table() {
        var sizes = new TreeSet<>(samples.keySet());
        sizes.addAll(faults.keySet());
        return Text.columns(Stream.concat(
                Stream.of(List.of("batch", "prompt tokens/s", "range", "result")),
                sizes.stream().map(this::row)));
    }

    private void add(int size, IOFunction<Integer, Sample> measure) throws IOException {
        try {
            var sample = measure.apply(size);
            samples.computeIfAbsent(size, _ -> new ArrayList<>()).add(sample);
        } catch (IOException e) {
            if (size == present) {
                throw e;
            }
            samples.remove(size);
            faults.put(size, IoErrors.reason(e).lines().reduce("", (_, last) -> last));
        }
    }

    private List<String> row(int size) {
        if (faults.containsKey(size)) {
            return List.of(Integer.toString(size), "-", "-", "failed: " + faults.get(size));
        }
        return List.of(
                Integer.toString(size),
                String.format(Locale.ROOT, "%.0f", median(size)),
                String.format(
                        Locale.ROOT,
                        "%.0f to %.0f",
                        speeds(size).getMin(),
                        speeds(size).getMax()),
                result(size));
    }

    private String result(int size) {
        if (size == present) {
            return answersAlike(size) ? "the present size" : "the present size, whose own answers vary";
        }
        if (!answersAlike(size)) {
            return "other answers";
        }
        if (isFaster(size)) {
            return String.format(Locale.ROOT, "%.0f %% faster", 100 * (median(size) / median(present) - 1));
        }
        return speeds(size).getMax() < speeds(present).getMin() ? "slower" : "within the noise";
    }

    private boolean isFaster(int size) {
        return speeds(size).getMin() > speeds(present).getMax() && median(size) >= LEAST_GAIN * median(present);
    }

    private boolean answersAlike(int size) {
        return Stream.concat(of(present).stream(), of(size).stream())
                        .map(Sample::answer)
                        .distinct()
                        .count()
                == 1;
    }

    private double median(int size) {
        var sorted =
                of(size).stream().mapToDouble(Sample::tokensPerSecond).sorted().toArray();
        return sorted[sorted.length / 2];
    }

    private DoubleSummaryStatistics speeds(int size) {
        return of(size).stream().mapToDouble(Sample::tokensPerSecond).summaryStatistics();
    }

    private List<Sample> of(int size) {
        return samples.getOrDefault(size, List.of());
    }
}
