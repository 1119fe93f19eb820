package onebit.os.release.guard;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import onebit.os.base.Io;
import onebit.os.board.Board;
import org.apache.commons.lang3.StringUtils;

/** What Linux reports about this machine. {@code root} holds /proc and /sys. */
public record Host(Path root) {
    public static final Host THIS = new Host(Path.of("/"));

    public long memoryTotal() {
        return number(root.resolve("proc/meminfo"), "MemTotal:").orElse(0) * 1024;
    }

    long memoryAvailable() {
        return number(root.resolve("proc/meminfo"), "MemAvailable:").orElse(0) * 1024;
    }

    /** The number of out-of-memory kills, including those for a cgroup's limit. */
    long outOfMemoryKills() {
        return number(root.resolve("proc/vmstat"), "oom_kill ").orElse(0);
    }

    /** Tctl in degrees Celsius, where the host has AMD's sensor. */
    OptionalLong temperature() throws IOException {
        return children("sys/class/hwmon").stream()
                .filter(sensor -> lines(sensor.resolve("name")).contains(Board.BUILT_IN.temperatureDriver()))
                .flatMapToLong(sensor -> number(sensor.resolve("temp1_input"), "").stream())
                .map(millidegrees -> millidegrees / 1000)
                .max();
    }

    /** Whether this host has the board's GPU, with its driver bound. */
    public boolean hasTheGpu() throws IOException {
        var gpu = Board.BUILT_IN.gpu();
        return children("sys/bus/pci/drivers/" + gpu.driver()).stream()
                .anyMatch(device -> lines(device.resolve("device")).contains("0x" + gpu.device()));
    }

    static OptionalLong number(Path file, String label) {
        return lines(file).stream()
                .filter(line -> line.startsWith(label))
                .map(StringUtils::getDigits)
                .filter(digits -> !digits.isEmpty())
                .mapToLong(Long::parseLong)
                .findFirst();
    }

    /** None for a file that cannot be read: processes and sensors come and go. */
    static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file, ISO_8859_1);
        } catch (IOException _) {
            return List.of();
        }
    }

    private List<Path> children(String folder) throws IOException {
        return Io.list(root.resolve(folder));
    }
}
