package onebit.os.agent.machine;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import onebit.os.base.Task;

/** The real system clocks. */
public final class RealTime implements Time {
    @Override
    public Instant now() {
        return Instant.now();
    }

    // On Linux this is CLOCK_MONOTONIC, which starts with the kernel.
    @Override
    public Duration uptime() {
        return Duration.ofNanos(System.nanoTime());
    }

    @Override
    public void sleep(Duration duration) throws IOException {
        Task.sleep(duration);
    }
}
