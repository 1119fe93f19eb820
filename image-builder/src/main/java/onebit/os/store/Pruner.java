package onebit.os.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import onebit.os.base.Io;
import onebit.os.base.TryLater;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.file.PathUtils;

/** Keeps the store within a size limit, by removing the least recently used entries. */
public record Pruner(Store store) {
    public static final long DEFAULT_LIMIT = 20L << 30;

    /** These kinds are removed last, since they take a download or hours to get again. */
    private static final Set<String> PRECIOUS =
            Set.of("compiler-caches", "downloads", "git", "models", "toolchains", "engines");

    private static final Duration BETWEEN_LOOKS = Duration.ofHours(1);

    public record Kind(String name, int entries, long size) {}

    private record Entry(String kind, Path path, long size, FileTime used) {}

    public List<Kind> usage() throws IOException {
        return entries().stream()
                .collect(Collectors.groupingBy(Entry::kind, TreeMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(kind -> new Kind(kind.getKey(), kind.getValue().size(), sizeOf(kind.getValue())))
                .toList();
    }

    /** Returns how much it removed. */
    public long prune(long limit) throws IOException {
        if (store.isShared()) {
            throw new TryLater("another 1bit-os is using the cache", "prune it when that has finished");
        }
        var entries = entries();
        entries.sort(Comparator.comparing((Entry entry) -> PRECIOUS.contains(entry.kind()))
                .thenComparing(Entry::used));
        long excess = sizeOf(entries) - limit;
        long removed = 0;
        // Move entries out before deleting them, so that a kill leaves no partial entry.
        var bin = store.scratchFolder();
        for (int next = 0; next < entries.size() && removed < excess; next++) {
            Files.move(entries.get(next).path(), bin.resolve(Integer.toString(next)));
            removed += entries.get(next).size();
        }
        Io.deleteTree(bin);
        return removed;
    }

    public void pruneUnlessShared(long limit) throws IOException {
        if (!store.isShared()) {
            prune(limit);
        }
    }

    /** For after a build. Adding up the store takes a moment, so it is done once an hour at most. */
    public void pruneIfDue(long limit) throws IOException {
        var marker = store.root().resolve("pruned");
        if (!Files.exists(marker)) {
            FileUtils.touch(marker.toFile());
        } else if (Files.getLastModifiedTime(marker)
                        .toInstant()
                        .plus(BETWEEN_LOOKS)
                        .isBefore(Instant.now())
                && !store.isShared()) {
            FileUtils.touch(marker.toFile());
            prune(limit);
        }
    }

    private List<Entry> entries() throws IOException {
        var entries = new ArrayList<Entry>();
        try (var kinds = Files.newDirectoryStream(store.root(), Pruner::isKind)) {
            for (var kind : kinds) {
                // Only names that are hashes: ONEBIT_OS_CACHE may be a folder with other things in it.
                try (var paths = Files.newDirectoryStream(
                        kind, path -> String.valueOf(path.getFileName()).matches("[0-9a-f]{64}(\\.\\w+)?"))) {
                    for (var path : paths) {
                        entries.add(new Entry(
                                String.valueOf(kind.getFileName()),
                                path,
                                PathUtils.sizeOf(path),
                                Files.getLastModifiedTime(path)));
                    }
                }
            }
        }
        return entries;
    }

    private static boolean isKind(Path path) {
        return Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)
                && Store.KINDS.contains(String.valueOf(path.getFileName()));
    }

    private static long sizeOf(List<Entry> entries) {
        return entries.stream().mapToLong(Entry::size).sum();
    }
}
