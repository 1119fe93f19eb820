package onebit.os.base;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.apache.commons.io.output.ProxyOutputStream;

/** Progress on standard error: bars on a terminal, plain lines elsewhere. */
public final class Progress {
    /**
     * The variable that the weekly job's guard sets. Output lines that start with its value are messages to the guard.
     */
    public static final String GUARD_MARK = "ONEBIT_OS_GUARD";

    private Progress() {}

    /** Counts the bytes of one long job. Any thread may advance it. */
    public interface Meter extends AutoCloseable {
        Meter NONE = _ -> {};

        void advance(long bytes);

        /** A stream that advances this meter by what goes through it. */
        default OutputStream counting(OutputStream out) {
            return new ProxyOutputStream(out) {
                @Override
                protected void afterWrite(int count) {
                    advance(count);
                }
            };
        }

        @Override
        default void close() {}
    }

    public static void step(String what) {
        System.err.println(what);
    }

    /** A sentence that must not get lost when the work succeeds. Under the guard it goes into the job's report. */
    public static void remark(String sentence) {
        step(Places.variable(GUARD_MARK).map(mark -> mark + " ").orElse("") + sentence);
    }

    public static Meter meter(String what, long totalBytes) {
        return onTerminal() ? bar(what, totalBytes) : lines(what, totalBytes);
    }

    // System.console() tells only about standard input and output, not standard error.
    public static boolean onTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty)\\d*");
        } catch (IOException _) {
            return false;
        }
    }

    private static Meter bar(String what, long total) {
        ProgressBar bar = new ProgressBarBuilder()
                .setTaskName(what)
                .setInitialMax(total)
                .setUnit(" MiB", 1 << 20)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(200)
                .showSpeed()
                .build();
        return new Meter() {
            @Override
            public void advance(long bytes) {
                bar.stepBy(bytes);
            }

            @Override
            public void close() {
                bar.close();
            }
        };
    }

    private static Meter lines(String what, long total) {
        step("%s (%s)".formatted(what, Text.size(total)));
        return new Meter() {
            private long done;
            private Instant lastLine = Instant.now();

            @Override
            public synchronized void advance(long bytes) {
                done += bytes;
                if (lastLine.plusSeconds(5).isBefore(Instant.now())) {
                    lastLine = Instant.now();
                    step("  %s of %s".formatted(Text.size(done), Text.size(total)));
                }
            }
        };
    }
}
