package onebit.os.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.Task;
import org.jspecify.annotations.Nullable;

/** Follows what QEMU prints, the serial port's lines and its own: writes the log, and notices the first fault. */
final class SerialConsole {
    private static final int LINES_KEPT = 2000;
    /** systemd can report a failed unit before the journal has passed on what the unit said. */
    private static final Duration JOURNAL_LAG = Duration.ofSeconds(3);

    private static final Pattern TERMINAL_CODES =
            Pattern.compile("\u001b(\\[[0-?]*[ -/]*[@-~]|[\\]P].*?(\u0007|\u001b\\\\)|.)|[\\p{Cntrl}&&[^\t]]");

    private static final Pattern USER_SPACE = Pattern.compile("\\[\\d+]: |1bit-os initrd");

    private final Deque<String> recent = new ArrayDeque<>();
    private final Task<Path> reader;
    private @Nullable Fault firstFault;
    private boolean reachedUserSpace;
    private Instant evidenceComplete = Instant.EPOCH;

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
        reachedUserSpace |= USER_SPACE.matcher(line).find();
        if (recent.size() > LINES_KEPT) {
            recent.removeFirst();
        }
        if (firstFault == null) {
            firstFault = Fault.in(line).orElse(null);
            evidenceComplete = Instant.now().plus(JOURNAL_LAG);
        }
    }

    /** Returns the first fault. For a failed unit, it first waits briefly for the unit's own log lines. */
    Optional<Fault> fault() throws IOException {
        Fault fault;
        Duration rest;
        synchronized (this) {
            fault = firstFault;
            rest = Duration.between(Instant.now(), evidenceComplete);
        }
        if (fault == null) {
            return Optional.empty();
        }
        if (fault.unit().isPresent() && rest.isPositive()) {
            var _ = reader.finishesWithin(rest);
        }
        return Optional.of(fault);
    }

    synchronized boolean saw(Pattern pattern) {
        return recent.stream().anyMatch(pattern.asPredicate());
    }

    /** Whether a program of the guest has printed anything, and not only its firmware and Linux kernel. */
    synchronized boolean reachedUserSpace() {
        return reachedUserSpace;
    }

    synchronized String text() {
        return String.join("\n", recent);
    }

    /** Waits for the last lines of a QEMU that has ended. */
    void drain() throws IOException {
        reader.await();
    }
}
