package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Work that runs on another thread, and whose failure reaches whoever waits for it unchanged. */
public final class Task<T> {
    private final FutureTask<T> future;

    private Task(FutureTask<T> future) {
        this.future = future;
    }

    /** Starts on a thread of its own: for work that mostly waits. */
    public static <T> Task<T> start(IOSupplier<T> work) {
        return on(job -> Thread.ofPlatform().daemon().start(job), work);
    }

    public static <T> Task<T> on(Executor executor, IOSupplier<T> work) {
        var future = new FutureTask<>(work::get);
        executor.execute(future);
        return new Task<>(future);
    }

    public static <T> List<T> awaitAll(Collection<Task<T>> tasks) throws IOException {
        try {
            var results = new ArrayList<T>();
            for (var task : tasks) {
                results.add(task.await());
            }
            return results;
        } finally {
            // After a failure, this cancels the tasks that have not started.
            tasks.forEach(task -> task.future.cancel(false));
        }
    }

    public boolean isDone() {
        return future.isDone();
    }

    public boolean finishesWithin(Duration patience) throws IOException {
        try {
            future.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw interrupted(e);
        } catch (ExecutionException | TimeoutException _) {
            // await() reports a failure.
        }
        return future.isDone();
    }

    /** Does the work on this thread if no other has begun it, so that a worker may wait for work behind it in the queue. */
    public T runOrAwait() throws IOException {
        future.run();
        return await();
    }

    public T await() throws IOException {
        try {
            return future.get();
        } catch (InterruptedException e) {
            throw interrupted(e);
        } catch (ExecutionException e) {
            throw ExceptionUtils.asRuntimeException(requireNonNull(e.getCause()));
        }
    }

    public static void sleep(Duration duration) throws IOException {
        try {
            Thread.sleep(duration);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    public static IOException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new IOException("interrupted", cause);
    }
}
