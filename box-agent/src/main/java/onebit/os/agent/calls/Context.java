package onebit.os.agent.calls;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.api.Reply;
import onebit.os.base.Progress;

/** What a request's handler has beside the request: a way to show progress, and an upload's bytes. */
public interface Context {
    /** Reports progress. It never throws, even if the client has disconnected. */
    void tell(Reply progress);

    default void step(String text) {
        tell(new Reply.Step(text));
    }

    /** Tells of each half per cent, so that a fast transfer does not flood the client. */
    default Progress.Meter meter(String what, long total) {
        var done = new AtomicLong();
        long unit = Math.max(1, total / 200);
        tell(new Reply.Bytes(what, 0, total));
        return bytes -> {
            long now = done.addAndGet(bytes);
            if (now / unit != (now - bytes) / unit || now == total) {
                tell(new Reply.Bytes(what, now, total));
            }
        };
    }

    /** Whether this job is being run again after a power cut, a crash or a restart interrupted it, at any step. */
    default boolean isResumed() {
        return false;
    }

    /** The bytes of an {@link onebit.os.api.Upload}. The client sends none before this is called, so check first. */
    default InputStream body() throws IOException {
        throw new IllegalStateException("only an upload has a body");
    }
}
