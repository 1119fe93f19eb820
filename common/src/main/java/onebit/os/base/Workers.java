package onebit.os.base;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;

/** A fixed number of threads that take work in the order given. Work must not wait for work on the same threads. */
public final class Workers {
    /** Memory grows with each busy thread, so very large hosts do not use all their cores. */
    public static final int CORES = Math.min(8, Runtime.getRuntime().availableProcessors());

    private final Executor threads;

    public Workers(int count) {
        var pool = new ThreadPoolExecutor(
                count,
                count,
                5,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().daemon().factory());
        pool.allowCoreThreadTimeOut(true);
        threads = pool;
    }

    public static Workers perCore() {
        return new Workers(CORES);
    }

    public <T> Task<T> start(IOSupplier<T> work) {
        return Task.on(threads, work);
    }

    /** The results, in the order of the items. */
    public <T, R> List<R> map(Collection<T> items, IOFunction<T, R> work) throws IOException {
        return Task.awaitAll(
                items.stream().map(item -> start(() -> work.apply(item))).toList());
    }
}
