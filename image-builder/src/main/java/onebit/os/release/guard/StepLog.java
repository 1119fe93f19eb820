package onebit.os.release.guard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import onebit.os.base.Task;

/** Copies a step's output to its log, and keeps the end in memory, since the disk may be what fails. */
final class StepLog {
    private static final int LINES_KEPT = 20_000;
    private static final int MAX_LINE = 4096;

    private final Deque<String> recent = new ArrayDeque<>();
    private final Task<Path> reader;

    final List<String> remarks = new CopyOnWriteArrayList<>();
    private volatile Optional<StepFailure> failure = Optional.empty();

    StepLog(InputStream output, Path file, Secrets secrets, String mark) {
        reader = Task.start(() -> {
            // A PrintStream swallows the errors of a full disk, and so the step's pipe is still drained.
            try (output;
                    var log = new PrintStream(open(file), true, UTF_8)) {
                var line = new ByteArrayOutputStream();
                for (int next = 0; next >= 0; ) {
                    next = output.read();
                    if (next == '\n' || (next < 0 && line.size() > 0)) {
                        var text = line.toString(UTF_8).replaceAll("\\e\\[[\\d;]*[mK]|\r", "");
                        line.reset();
                        var told = StepFailure.parse(text, mark);
                        if (told.isPresent()) {
                            failure = told.map(one -> one.without(secrets));
                        } else if (text.startsWith(mark + " ")) {
                            remarks.add(secrets.hide(text.substring(mark.length() + 1)));
                            keep(remarks.getLast(), log);
                        } else {
                            keep(secrets.hide(text), log);
                        }
                    } else if (line.size() < MAX_LINE) {
                        line.write(next);
                    }
                }
            }
            return file;
        });
    }

    private static OutputStream open(Path file) {
        try {
            return Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException _) {
            return OutputStream.nullOutputStream();
        }
    }

    private synchronized void keep(String line, PrintStream log) {
        log.println(line);
        recent.addLast(line);
        if (recent.size() > LINES_KEPT) {
            recent.removeFirst();
        }
    }

    /** Call it after {@link #lines}. */
    Optional<StepFailure> failure() {
        return failure;
    }

    /** Call it when the step has ended. */
    List<String> lines() throws IOException {
        reader.finishesWithin(Duration.ofSeconds(5));
        synchronized (this) {
            return List.copyOf(recent);
        }
    }
}
