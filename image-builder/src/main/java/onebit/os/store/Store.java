package onebit.os.store;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.base.Sha256;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.Validate;

/**
 * The cache. An entry is made under a temporary name and renamed, so builds can share one store, and it is checked
 * against its checksum on every use, so a damaged one is made again.
 */
public final class Store implements Closeable {
    /** The cache's folders. ONEBIT_OS_CACHE may have others beside them, which are never pruned. */
    static final Set<String> KINDS = Set.of(
            "apt",
            "apt-answers",
            "base-installed",
            "compiler-caches",
            "downloads",
            "engines",
            "extents",
            "fingerprint",
            "git",
            "hashes",
            "initrds",
            "installed",
            "java",
            "kernel",
            "linkage",
            "models",
            "outputs",
            "packages",
            "probe",
            "registry",
            "sboms",
            "scans",
            "toolchains",
            "tools",
            "training",
            "units");

    private final Path root;
    private final Scratch scratch;

    private Store(Path root, Scratch scratch) {
        this.root = root;
        this.scratch = scratch;
    }

    /** The first {@code size} bytes of a file in the store. */
    public record Blob(Path file, long size) {
        public InputStream open() throws IOException {
            return Io.slice(file, 0, size);
        }

        public byte[] bytes() throws IOException {
            try (var in = open()) {
                return in.readNBytes(Math.toIntExact(size));
            }
        }
    }

    public static Store open(Path root) {
        try {
            return new Store(root, Scratch.claim(root.resolve("tmp")));
        } catch (IOException e) {
            throw new Failed(
                    "cannot use the cache %s: %s".formatted(root, IoErrors.reason(e)),
                    "make it writable, or set ONEBIT_OS_CACHE to another folder",
                    e);
        }
    }

    public Path root() {
        return root;
    }

    /** Where the downloaded file with this hash belongs. */
    public Path download(Sha256 sha256) {
        return root.resolve("downloads").resolve(sha256.hex());
    }

    /** False until the first download begins. */
    public boolean hasDownloads() {
        return Files.isDirectory(root.resolve("downloads"));
    }

    /** A new, empty folder that goes when the store is closed, or after a crash when it is next opened. */
    public Path scratchFolder() throws IOException {
        return Files.createDirectory(scratch.newPath());
    }

    /** Whether another process has this store open. */
    boolean isShared() throws IOException {
        return Scratch.removeAbandoned(root.resolve("tmp"));
    }

    public boolean has(CacheKey key) {
        return Files.exists(pathOf(key));
    }

    /** Returns the entry that is a single file, making it if it is missing or damaged. */
    public Blob blob(CacheKey key, IOConsumer<OutputStream> maker) throws IOException {
        var found = findBlob(key);
        return found.isPresent() ? found.get() : putBlob(key, maker);
    }

    public Optional<Blob> findBlob(CacheKey key) throws IOException {
        var file = pathOf(key);
        try (var channel = FileChannel.open(file)) {
            long size = channel.size() - Long.BYTES;
            boolean whole =
                    size >= 0 && Region.of(channel).read(size, Long.BYTES).getLong() == EntryChecksum.of(channel, size);
            markUsed(file);
            return whole ? Optional.of(new Blob(file, size)) : Optional.empty();
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    public Blob putBlob(CacheKey key, IOConsumer<OutputStream> maker) throws IOException {
        var temporary = scratch.newPath();
        long size;
        try (var channel = FileChannel.open(
                temporary, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            maker.accept(Region.of(channel).writer(0));
            size = channel.size();
            Region.of(channel)
                    .write(
                            size,
                            Io.littleEndian(Long.BYTES)
                                    .putLong(EntryChecksum.of(channel, size))
                                    .array());
        }
        return new Blob(publish(temporary, key), size);
    }

    /** Returns the entry that is a folder, making it if it is missing or damaged. {@code maker} fills an empty one. */
    public Path folder(CacheKey key, IOConsumer<Path> maker) throws IOException {
        var folder = pathOf(key);
        if (Files.exists(folder)) {
            if (EntryChecksum.isWhole(folder)) {
                markUsed(folder);
                return folder;
            }
            Progress.step("The cache entry %s is damaged; making it again".formatted(folder));
            Files.move(folder, scratch.newPath(), StandardCopyOption.ATOMIC_MOVE);
        }
        var temporary = scratchFolder();
        maker.accept(temporary);
        EntryChecksum.write(temporary);
        try {
            return publish(temporary, key);
        } catch (FileSystemException e) {
            if (!EntryChecksum.isWhole(folder)) {
                throw e;
            }
            // Another build made the same entry meanwhile.
            Io.deleteTree(temporary);
            return folder;
        }
    }

    /** A folder for a tool that keeps and checks a cache of its own. Only its owner can enter it. */
    public Path toolCache(CacheKey key) throws IOException {
        var folder = pathOf(key);
        Files.createDirectories(requireNonNull(folder.getParent()));
        Files.createDirectories(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        markUsed(folder);
        return folder;
    }

    // An entry's date says when it was last used, to within an hour; writing it at every use would cost too much.
    private static void markUsed(Path entry) {
        var file = entry.toFile();
        long now = System.currentTimeMillis();
        if (now - file.lastModified() > Duration.ofHours(1).toMillis()) {
            var _ = file.setLastModified(now);
        }
    }

    private Path publish(Path temporary, CacheKey key) throws IOException {
        var target = pathOf(key);
        var kind = requireNonNull(target.getParent());
        if (!Files.isDirectory(kind)) {
            Files.createDirectories(kind);
        }
        return Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
    }

    private Path pathOf(CacheKey key) {
        Validate.isTrue(KINDS.contains(key.kind()), "%s is not among the kinds that are pruned", key.kind());
        return root.resolve(key.kind()).resolve(key.hash().hex());
    }

    @Override
    public void close() throws IOException {
        scratch.close();
    }
}
