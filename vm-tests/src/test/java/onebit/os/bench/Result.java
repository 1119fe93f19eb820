package onebit.os.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOFunction;

/** One row's measurements. {@code peer} is empty when the row has none, and the ratio is the peer's over ours. */
record Result(String name, String unit, List<Double> ours, List<Double> peer) {
    /** What one side does in the nth run, and the figure that it gives. */
    interface Side extends IOFunction<Integer, Double> {}

    static Result interleaved(String name, int runs, Side ours, Side peer) throws IOException {
        var result = new Result(name, "s", new ArrayList<>(), new ArrayList<>());
        for (int run = 0; run < runs; run++) {
            result.ours.add(ours.apply(run));
            if (peer != null) {
                result.peer.add(peer.apply(run));
            }
            Progress.step("  " + result);
        }
        return result;
    }

    static Result size(String name, long ours, Long peer) {
        return new Result(name, "MB", List.of(ours / 1e6), peer == null ? List.of() : List.of(peer / 1e6));
    }

    /** The seconds that a command takes, which must succeed. What earlier commands wrote is on the disk first. */
    static double time(ProcessBuilder command) throws IOException {
        new ProcessBuilder("sync").start().onExit().join();
        long start = System.nanoTime();
        var process = command.redirectErrorStream(true).start();
        var output = IOUtils.toString(process.getInputStream(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(command.command() + " failed:" + Text.tail(output, 30));
        }
        return (System.nanoTime() - start) / 1e9;
    }

    Map<String, Object> asMap() {
        var map = new HashMap<String, Object>(
                Map.of("unit", unit, "ours", median(ours), "oursRuns", ours, "peerRuns", peer));
        map.put("peer", peer.isEmpty() ? null : median(peer));
        map.put("ratio", peer.isEmpty() ? null : median(peer) / median(ours));
        return map;
    }

    @Override
    public String toString() {
        return "%-26s ours %-34s ".formatted(name, summary(ours))
                + (peer.isEmpty() ? "" : "peer %-34s ratio %.2f".formatted(summary(peer), median(peer) / median(ours)));
    }

    private String summary(List<Double> values) {
        return "%.2f %s".formatted(median(values), unit)
                + (values.size() == 1
                        ? ""
                        : " (%.2f to %.2f)".formatted(Collections.min(values), Collections.max(values)));
    }

    private static double median(List<Double> values) {
        var sorted = values.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }
}
