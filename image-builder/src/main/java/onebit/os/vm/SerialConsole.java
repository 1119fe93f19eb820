package onebit.os.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.Task;
import onebit.os.base.Text;
import org.jspecify.annotations.Nullable;

/** Follows what QEMU prints, the serial port's lines and its own: writes the log, and notices the first fault. */
final class SerialConsole {
    private static final int LINES_KEPT = 2000;
    private static final Pattern TERMINAL_CODES =
            Pattern.compile("\u001b(\\[[0-?]*[ -/]*[@-~]|[\\]P].*?(\u0007|\u001b\\\\)|.)|[\\p{Cntrl}&&[^\t]]");

    private final Deque<String> recent = new ArrayDeque<>();
    private final Task<Path> reader;
    private @Nullable String firstFault;

    SerialConsole(InputStream output, Path logFile) {
        reader = Task.start(() -> {
            try (var lines = new BufferedReader(new InputStreamReader(output, UTF_8));
                    var log = Files.newBufferedWriter(logFile, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                for (String raw; (raw = lines.readLine()) != null; ) {
                    var line = TERMINAL_CODES.matcher(raw).replaceAll("").stripTrailing();
                    if (!line.isEmpty()) {
                        log.write(line + "\n");
                        log.flush();
                        add(line);
                    }
                }
            }
            return logFile;
        });
    }

    private synchronized void add(String line) {
        recent.addLast(line);
        if (recent.size() > LINES_KEPT) {
            recent.removeFirst();
        }
        if (firstFault == null) {
            firstFault = Fault.in(line)
                    .map(fault -> fault.cause() + ":" + Text.quote(fault.evidence(List.copyOf(recent))))
                    .orElse(null);
        }
    }

    /** Its cause, with the log's lines. */
    synchronized Optional<String> fault() {
        return Optional.ofNullable(firstFault);
    }

    synchronized boolean saw(Pattern pattern) {
        return recent.stream().anyMatch(pattern.asPredicate());
    }

    synchronized String text() {
        return String.join("\n", recent);
    }

    /** Waits for the last lines of a QEMU that has ended. */
    void drain() throws IOException {
        reader.await();
    }
}
