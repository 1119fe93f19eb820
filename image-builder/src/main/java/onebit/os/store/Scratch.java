package onebit.os.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.base.Io;
import org.apache.commons.io.file.PathUtils;

/** One process's private folder in the cache. A file lock shows that its owner still lives. */
final class Scratch implements Closeable {
    private static final String LOCK = "lock";

    /** The cache may be a folder with other things in it, and only folders of this name are ever deleted. */
    private static final String PREFIX = "1bit-os-scratch-";

    // Closing any channel to a file drops the process's lock on it, so our own folders are never probed.
    private static final Set<Path> OURS = ConcurrentHashMap.newKeySet();

    private final Path folder;
    private final FileChannel lock;
    private final AtomicLong counter = new AtomicLong();

    private Scratch(Path folder, FileChannel lock) {
        this.folder = folder;
        this.lock = lock;
    }

    static synchronized Scratch claim(Path parent) throws IOException {
        Files.createDirectories(parent);
        removeAbandoned(parent);
        var folder = Files.createTempDirectory(parent, PREFIX);
        OURS.add(folder);
        // Lock the file before renaming it, so that no other process finds it unlocked.
        var unnamed = folder.resolve("new");
        var lock = FileChannel.open(unnamed, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        lock.lock();
        Files.move(unnamed, folder.resolve(LOCK));
        return new Scratch(folder, lock);
    }

    Path newPath() {
        return folder.resolve(Long.toString(counter.incrementAndGet()));
    }

    /** Returns whether any other process still has a folder. */
    static synchronized boolean removeAbandoned(Path parent) throws IOException {
        boolean others = false;
        try (var folders = Files.newDirectoryStream(parent, folder -> isScratch(folder) && !OURS.contains(folder))) {
            for (var folder : folders) {
                try (var lock = FileChannel.open(folder.resolve(LOCK), StandardOpenOption.WRITE)) {
                    if (lock.tryLock() != null) {
                        remove(folder);
                    } else {
                        others = true;
                    }
                } catch (IOException _) {
                    // It is another user's, or its owner is just making or removing it.
                }
            }
        }
        return others;
    }

    private static boolean isScratch(Path folder) {
        return String.valueOf(folder.getFileName()).matches(PREFIX + "\\d+")
                && Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS);
    }

    // Delete the lock file last. A folder without one is never removed, so a kill would leave it forever.
    private static void remove(Path folder) throws IOException {
        for (var entry : Io.list(folder)) {
            if (!entry.endsWith(LOCK)) {
                PathUtils.delete(entry);
            }
        }
        Io.deleteTree(folder);
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            remove(folder);
        } catch (IOException _) {
            // After a failure, threads may still be writing here. The next run removes what is left.
        }
        OURS.remove(folder);
    }
}
