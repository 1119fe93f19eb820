package onebit.os.agent.boot;

import java.io.Closeable;
import java.io.IOException;

/** Held by whatever changes the slots, the boot entries or {@link UpdateState}. It is not reentrant. */
public interface UpdateLock {
    /** Waits for the holder, and returns what releases the lock. */
    Closeable take() throws IOException;
}
