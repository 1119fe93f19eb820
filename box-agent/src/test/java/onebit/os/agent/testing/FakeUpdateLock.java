package onebit.os.agent.testing;

import java.io.Closeable;
import java.util.concurrent.Semaphore;
import onebit.os.agent.boot.UpdateLock;

/** The update lock. A power cut frees it, as it unwinds its holder. */
final class FakeUpdateLock implements UpdateLock {
    private final Semaphore free = new Semaphore(1, true);

    @Override
    public Closeable take() {
        free.acquireUninterruptibly();
        return free::release;
    }
}
