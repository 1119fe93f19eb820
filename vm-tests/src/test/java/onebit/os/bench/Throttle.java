package onebit.os.bench;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.function.UnaryOperator;
import onebit.os.base.Task;
import org.apache.commons.io.output.ProxyOutputStream;

/** Limits the bytes a second of each stream, and of all together. Time that a stream leaves unused is lost. */
final class Throttle implements UnaryOperator<OutputStream> {
    private final long each;
    private final Link all;

    Throttle(long each, long all) {
        this.each = each;
        this.all = new Link(all);
    }

    private static final class Link {
        /** A thread wakes late, and may make up for this much. */
        private static final long SLACK_NANOS = 2_000_000;

        private final long bytesPerSecond;
        private long busyUntil = System.nanoTime();

        Link(long bytesPerSecond) {
            this.bytesPerSecond = bytesPerSecond;
        }

        /** Returns when these bytes will have passed. */
        synchronized long take(int bytes) {
            busyUntil = Math.max(busyUntil, System.nanoTime() - SLACK_NANOS) + bytes * 1_000_000_000L / bytesPerSecond;
            return busyUntil;
        }
    }

    @Override
    public OutputStream apply(OutputStream out) {
        var own = new Link(each);
        return new ProxyOutputStream(out) {
            @Override
            protected void beforeWrite(int bytes) throws IOException {
                Task.sleep(Duration.ofNanos(Math.max(own.take(bytes), all.take(bytes)) - System.nanoTime()));
            }
        };
    }
}
