package onebit.os.agent.update;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.calls.Context;
import onebit.os.base.Failed;
import org.apache.commons.io.function.IOFunction;

/** Cancels the updates that are under way. Each stops at its next progress report. */
final class Cancellation {
    private final AtomicInteger underWay = new AtomicInteger();
    private final AtomicInteger cancels = new AtomicInteger();

    /** Neither a Failure nor an IOException, so that no fall-back takes it for a fault. */
    static final class Cancelled extends RuntimeException {}

    <T> T run(Context job, IOFunction<Context, T> work) throws IOException {
        int before = cancels.get();
        underWay.incrementAndGet();
        try {
            return work.apply(progress -> {
                if (cancels.get() != before) {
                    throw new Cancelled();
                }
                job.tell(progress);
            });
        } catch (Cancelled e) {
            throw new Failed("the update was cancelled", "`1bit-os box HOST update` starts it again", e);
        } finally {
            underWay.decrementAndGet();
        }
    }

    /** Returns whether there was an update to end. */
    boolean cancel() {
        cancels.incrementAndGet();
        return underWay.get() > 0;
    }
}
