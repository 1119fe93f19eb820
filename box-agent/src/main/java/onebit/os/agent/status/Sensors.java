package onebit.os.agent.status;

import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.agent.machine.Programs;
import onebit.os.api.BoxStatus;

/**
 * The temperature and the power mode. The image's status script reads them, and no Java does, since the gate asks once
 * a second while it waits for the CPU to cool.
 */
public interface Sensors {
    /** KEY=VALUE lines. */
    String lines() throws IOException;

    static Sensors real() {
        return () -> Programs.output("/usr/libexec/1bit-os/status", "--sensors");
    }

    default BoxStatus.Sensors read() throws IOException {
        var lines = lines();
        return new BoxStatus.Sensors(
                first(lines, "millidegrees=(-?\\d{1,9})").map(Long::valueOf), first(lines, "power-mode=(.+)"));
    }

    private static Optional<String> first(String lines, String pattern) {
        return Pattern.compile("(?m)^" + pattern + "$")
                .matcher(lines)
                .results()
                .map(line -> line.group(1))
                .findFirst();
    }
}
