package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import onebit.os.agent.machine.Machine;
import org.apache.commons.lang3.StringUtils;

/** Reads a unit's processes from /proc and its cgroup. A process that has just ended is skipped. */
record UnitProcesses(Machine machine, String unit) {
    /** Linux counts the pages read through a memory-mapped file too. */
    long bytesRead() {
        return sum(ofEach("io"), "read_bytes: ");
    }

    Duration cpuTime() {
        return Duration.of(sum(lines(group().resolve("cpu.stat")), "usage_usec "), ChronoUnit.MICROS);
    }

    /** Whether any process is stopped by SIGSTOP or the like, or by the cgroup freezer. */
    boolean isAnyStopped() {
        return ofEach("status").stream().anyMatch(line -> line.startsWith("State:\tT"))
                || lines(group().resolve("cgroup.events")).contains("frozen 1");
    }

    private Path group() {
        return machine.path("/sys/fs/cgroup/system.slice/" + unit);
    }

    private List<String> ofEach(String file) {
        var lines = new ArrayList<String>();
        for (var pid : lines(group().resolve("cgroup.procs"))) {
            lines.addAll(lines(machine.path("/proc/" + pid + "/" + file)));
        }
        return lines;
    }

    private static long sum(List<String> lines, String key) {
        return lines.stream()
                .filter(line -> line.startsWith(key))
                .mapToLong(line -> Long.parseLong(StringUtils.substringAfter(line, ' ')))
                .sum();
    }

    private static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file);
        } catch (IOException _) {
            return List.of();
        }
    }
}
