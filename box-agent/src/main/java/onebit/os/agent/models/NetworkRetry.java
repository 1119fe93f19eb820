package onebit.os.agent.models;

import java.io.IOException;
import java.time.Duration;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.Time;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOSupplier;

/** Waits out a network that is down, as it is at the start of each boot. */
record NetworkRetry(Time time, Context context) {
    private static final Duration WITHOUT_PROGRESS = Duration.ofMinutes(20);
    private static final int LONGEST_PAUSE_SECONDS = 30;

    /** Retries an attempt that throws TryLater. The timeout restarts when {@code progress} reaches a new maximum. */
    <T> T keepTrying(IOSupplier<Long> progress, IOSupplier<T> attempt) throws IOException {
        long furthest = progress.get();
        var since = time.uptime();
        for (int failures = 0; ; ) {
            try {
                return attempt.get();
            } catch (TryLater e) {
                if (progress.get() > furthest) {
                    furthest = progress.get();
                    since = time.uptime();
                    failures = 0;
                    continue;
                }
                if (time.uptime().minus(since).compareTo(WITHOUT_PROGRESS) >= 0) {
                    throw e;
                }
                if (++failures == 1) {
                    context.step(
                            "%s; trying for up to %d minutes".formatted(e.problem(), WITHOUT_PROGRESS.toMinutes()));
                }
                time.sleep(Duration.ofSeconds(Math.min(failures, LONGEST_PAUSE_SECONDS)));
            }
        }
    }
}
