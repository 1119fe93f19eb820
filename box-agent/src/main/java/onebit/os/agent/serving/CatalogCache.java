package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import onebit.os.agent.machine.Durable;
import org.jspecify.annotations.Nullable;

/** The catalog as it is now, for one stat(2) of each folder. Each change is a rename, which marks its folder. */
public final class CatalogCache {
    /** The kernel's clock for files ticks slowly, so a second change can get the time of the first. */
    private static final long SETTLED_NANOS = 50_000_000;

    private final Path root;
    private volatile @Nullable Snapshot last;

    private record Snapshot(List<Path> folders, List<Long> times, Catalog catalog) {}

    /** {@code root} is the root of the file system. */
    public CatalogCache(Path root) {
        this.root = root;
    }

    public Catalog current() throws IOException {
        var known = last;
        if (known != null && known.times().equals(timesOf(known.folders()))) {
            return known.catalog();
        }
        long now = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
        var models = root.resolve(Catalog.MODELS);
        var folders = new ArrayList<>(List.of(root.resolve("run/1bit"), root.resolve("var/lib/1bit"), models));
        var times = timesOf(folders);
        var each = Durable.list(models);
        folders.addAll(each);
        times.addAll(timesOf(each));
        var catalog = Catalog.read(root);
        if (times.stream().allMatch(time -> Math.abs(now - time) > SETTLED_NANOS)) {
            last = new Snapshot(folders, times, catalog);
        }
        return catalog;
    }

    private static List<Long> timesOf(List<Path> folders) throws IOException {
        var times = new ArrayList<Long>(folders.size());
        for (var folder : folders) {
            try {
                times.add(Files.getLastModifiedTime(folder).to(TimeUnit.NANOSECONDS));
            } catch (NoSuchFileException _) {
                times.add(0L);
            }
        }
        return times;
    }
}
