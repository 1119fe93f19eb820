package onebit.os.release.gate;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import onebit.os.base.Json;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;

/**
 * Judges what llama.cpp's tools print. They end with status 0 when they have tested nothing, so the status alone is not
 * enough.
 */
record ToolOutput(int status, String text) {
    private static final int NOT_FOUND = 127;
    private static final Pattern OPS = Pattern.compile("(\\d+)/(\\d+) tests passed");
    private static final Pattern NODE =
            Pattern.compile("## SPLIT #(\\d+)|node # *\\d+ \\( *(\\w+)\\):.*?\\) \\[ *(\\w+)");
    private static final Pattern NOT_A_NUMBER = Pattern.compile("(?i)(?<![\\w/.])nan(?![\\w/])");
    /** llama.cpp looks up the input's embeddings on the CPU, in a graph's first split, whatever the device. */
    private static final Set<String> INPUT_OPERATIONS = Set.of("GET_ROWS", "DUP", "SET_ROWS");

    /** Judges the output of test-backend-ops. */
    Row.Finding ops() {
        return unlessBroken(() -> {
            var counts = OPS.matcher(text).results().toList();
            int passed = counts.stream()
                    .mapToInt(count -> Integer.parseInt(count.group(1)))
                    .sum();
            int all = counts.stream()
                    .mapToInt(count -> Integer.parseInt(count.group(2)))
                    .sum();
            return all == 0
                    ? Row.Finding.notRun("it ran no test case")
                    : Row.Finding.judged(passed == all, passed + " of " + all + " cases");
        });
    }

    /** Judges the output of llama-perplexity --kl-divergence. */
    Row.Finding divergence() {
        return unlessBroken(() -> {
            if (isCutShort()) {
                return Row.Finding.notRun("it printed no statistics");
            }
            double mean = figure("Mean +KLD");
            double p99 = figure("99\\.0% +KLD");
            double sameTop = figure("Same top p");
            return Row.Finding.judged(
                    mean <= 0.01 && p99 <= 0.2 && sameTop >= 95,
                    String.format(Locale.ROOT, "mean %.6f, p99 %.6f, same top token %.1f %%", mean, p99, sameTop));
        });
    }

    /** llama-perplexity prints from a thread that it does not wait for, so a quick exit can lose its last lines. */
    boolean isCutShort() {
        return status == 0 && !text.contains("Same top p:");
    }

    /**
     * Judges any tool's output under GGML_SCHED_DEBUG=2, which prints only the first five letters of a device's name.
     */
    Row.Finding placement(String gpu) {
        return unlessBroken(() -> {
            int nodes = 0;
            var offGpu = new TreeMap<String, Integer>();
            boolean first = false;
            for (var match : NODE.matcher(text).results().toList()) {
                if (match.group(1) != null) {
                    first = match.group(1).equals("0");
                } else if (!first || !INPUT_OPERATIONS.contains(match.group(2))) {
                    nodes++;
                    if (!match.group(3).equals(StringUtils.left(gpu, 5))) {
                        offGpu.merge(match.group(2), 1, Integer::sum);
                    }
                }
            }
            return nodes == 0
                    ? Row.Finding.notRun("it showed no graph node")
                    : Row.Finding.judged(
                            offGpu.isEmpty(),
                            "%d nodes; off the GPU: %s".formatted(nodes, offGpu.isEmpty() ? "none" : offGpu));
        });
    }

    /** Judges the output of llama-bench -o jsonl. */
    Row.Finding speed(List<String> tests, String conditions) {
        return unlessBroken(() -> {
            var rates = rates();
            if (!tests.stream().allMatch(test -> rates.getOrDefault(test, 0.0) > 0)) {
                return Row.Finding.notRun("it gave no " + String.join(" and ", tests));
            }
            var figures = tests.stream()
                    .map(test -> String.format(Locale.ROOT, "%s %.1f t/s", test, rates.get(test)))
                    .collect(joining(", "));
            return new Row.Finding(Row.Result.REC, figures + "; " + conditions);
        });
    }

    /** Tokens per second, by test. */
    Map<String, Double> rates() {
        var rates = new TreeMap<String, Double>();
        text.lines()
                .filter(line -> line.matches("\\{.*}"))
                .map(Json.MAPPER::readTree)
                .forEach(run -> rates.put(
                        run.path("n_gen").asInt(0) == 0 ? "pp" + run.path("n_prompt") : "tg" + run.path("n_gen"),
                        run.path("avg_ts").asDouble(0)));
        return rates;
    }

    List<String> nanLines() {
        return text.lines().filter(NOT_A_NUMBER.asPredicate()).toList();
    }

    /** Counts amdgpu's ring timeouts in the Linux kernel's log. */
    long ringTimeouts() {
        return text.lines()
                .filter(Pattern.compile("amdgpu.*ring \\S+ timeout").asPredicate())
                .count();
    }

    private Row.Finding unlessBroken(Supplier<Row.Finding> judge) {
        if (status == NOT_FOUND) {
            return Row.Finding.notRun("the tool is missing; name it under tools in [gate]:" + Text.tail(text, 1));
        }
        return status == 0
                ? judge.get()
                : Row.Finding.failed("it ended with status " + status + ":" + Text.tail(text, 4));
    }

    /** NaN when it is missing, which no limit accepts. */
    private double figure(String label) {
        var match = Pattern.compile("(?m)^" + label + " *: *(-?\\d+\\.\\d+)").matcher(text);
        return match.find() ? Double.parseDouble(match.group(1)) : Double.NaN;
    }
}
