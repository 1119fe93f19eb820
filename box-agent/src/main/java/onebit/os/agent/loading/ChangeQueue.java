package onebit.os.agent.loading;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import onebit.os.base.Task;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/**
 * Runs one change of the engines at a time, in order of arrival. With a fair lock, a waiter would lose its place each
 * time it woke up to poll.
 */
final class ChangeQueue {
    private static final long LOOK_MILLIS = 50;

    private final Deque<Thread> queue = new ArrayDeque<>();

    /** {@code whileWaiting} runs periodically until it is the caller's turn, and can throw to leave the queue. */
    <T> T take(IORunnable whileWaiting, IOSupplier<T> work) throws IOException {
        synchronized (this) {
            queue.add(Thread.currentThread());
        }
        try {
            while (!comesSoon()) {
                whileWaiting.run();
            }
            return work.get();
        } finally {
            synchronized (this) {
                queue.remove(Thread.currentThread());
                notifyAll();
            }
        }
    }

    @SuppressWarnings("WaitNotInLoop") // The loop is the caller's.
    private synchronized boolean comesSoon() throws IOException {
        try {
            if (!Thread.currentThread().equals(queue.peek())) {
                wait(LOOK_MILLIS);
            }
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
        return Thread.currentThread().equals(queue.peek());
    }
}
