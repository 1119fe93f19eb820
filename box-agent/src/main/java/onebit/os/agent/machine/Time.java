package onebit.os.agent.machine;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.apache.commons.io.function.IOSupplier;

/** The clocks, and waiting. */
public interface Time {
    /** The date, which can be far off on a box with no network. */
    Instant now();

    /** The time since boot. Use it for deadlines, since it never jumps. */
    Duration uptime();

    void sleep(Duration duration) throws IOException;

    /** Whether the condition came true in time. */
    default boolean await(Duration patience, IOSupplier<Boolean> condition) throws IOException {
        var deadline = uptime().plus(patience);
        while (!condition.get()) {
            if (uptime().compareTo(deadline) >= 0) {
                return false;
            }
            sleep(Duration.ofMillis(250));
        }
        return true;
    }
}
