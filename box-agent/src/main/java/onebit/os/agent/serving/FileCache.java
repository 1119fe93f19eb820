package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** A value that is read from files. It is always current, and costs one stat(2) of each path while none has changed. */
public final class FileCache<T> {
    /** File times are coarse, so two changes can get the same time. A file younger than this is not cached. */
    private static final long SETTLED_NANOS = 50_000_000;

    private final List<Path> paths;
    private final IOSupplier<T> reader;
    private volatile @Nullable Snapshot<T> last;

    private record Snapshot<T>(List<Long> times, T value) {}

    /** {@code paths} lists the files and folders of which one gets a new time whenever the value changes. */
    FileCache(List<Path> paths, IOSupplier<T> reader) {
        this.paths = paths;
        this.reader = reader;
    }

    public T current() throws IOException {
        var known = last;
        if (known != null && known.times().equals(times())) {
            return known.value();
        }
        long now = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
        var times = times();
        var value = reader.get();
        if (times.stream().allMatch(time -> Math.abs(now - time) > SETTLED_NANOS)) {
            last = new Snapshot<>(times, value);
        }
        return value;
    }

    private List<Long> times() throws IOException {
        var times = new ArrayList<Long>(paths.size());
        for (var path : paths) {
            try {
                times.add(Files.getLastModifiedTime(path).to(TimeUnit.NANOSECONDS));
            } catch (NoSuchFileException _) {
                times.add(0L);
            }
        }
        return times;
    }
}
