package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.LongConsumer;

/**
 * A file whose size and hash are known, and the addresses that may have it, best first. A source may be a file: too.
 *
 * @param headers what each source's request carries, such as a token
 */
public record Download(String name, long size, Sha256 sha256, List<URI> sources, Map<String, String> headers) {
    /** For a file that is pinned by its hash alone. It is also the most that is then read. */
    public static final long UNKNOWN_SIZE = 8L << 30;

    private static final int BUFFER_SIZE = 64 * 1024;

    // A file lock belongs to the whole process, so threads need a lock of their own.
    private static final ConcurrentMap<Path, Object> UNDER_WAY = new ConcurrentHashMap<>();

    public Download(String name, long size, Sha256 sha256, List<URI> sources) {
        this(name, size, sha256, sources, Map.of());
    }

    public boolean isAt(Path file) throws IOException {
        return Files.isRegularFile(file)
                && (size == UNKNOWN_SIZE || Files.size(file) == size)
                && Sha256.of(file).equals(sha256);
    }

    /** Leaves the checked file at {@code target}, going on from where an earlier try stopped. */
    public void saveTo(Path target, Progress.Meter meter) throws IOException {
        saveTo(target, meter, Optional.empty());
    }

    /** {@code ifMissing} is the caller's advice for when a source has answered, and lacks the file or has another. */
    public void saveTo(Path target, Progress.Meter meter, Optional<String> ifMissing) throws IOException {
        saveTo(target, meter, ifMissing, Retries.SHARED);
    }

    void saveTo(Path target, Progress.Meter meter, Optional<String> ifMissing, Retries retries) throws IOException {
        synchronized (UNDER_WAY.computeIfAbsent(target, _ -> new Object())) {
            if (isAt(target)) {
                return;
            }
            Files.createDirectories(requireNonNull(target.getParent()));
            var part = Path.of(target + ".part");
            try (var _ = Io.lock(Path.of(target + ".lock"))) {
                if (!isAt(target)) {
                    meter.advance(part.toFile().length());
                    retries.first(sources, (source, progress) -> fetchChecked(source, new Part(part, meter, progress)));
                    Files.move(part, target, StandardCopyOption.ATOMIC_MOVE);
                }
            } catch (NoSourceLeft e) {
                throw e.asFailure("%s with SHA-256 %s".formatted(name, sha256), ifMissing.orElse("check the address"));
            }
        }
    }

    private Sha256 fetchChecked(URI source, Part part) throws IOException {
        boolean resumed = part.size() > 0;
        var got = fetch(source, part);
        if (!got.equals(sha256) && resumed) {
            // The bytes from the earlier try may be the wrong ones.
            part.discard();
            got = fetch(source, part);
        }
        if (!got.equals(sha256)) {
            part.discard();
            throw new HttpFault.Refused(200, "its SHA-256 is " + got);
        }
        return got;
    }

    private Sha256 fetch(URI source, Part part) throws IOException {
        if ("file".equals(source.getScheme())) {
            return copy(Path.of(source), part);
        }
        if (part.size() >= size) {
            part.discard();
        }
        long from = part.size();
        var request = new HashMap<>(headers);
        if (from > 0) {
            request.put("Range", "bytes=" + from + "-");
        }
        try (var response = Http.once("GET", source, request)) {
            if (!response.isPartial()) {
                part.discard();
            }
            return part.append(response.body(), size);
        } catch (HttpFault.Refused e) {
            if (e.status() != 416 || from == 0) {
                throw e;
            }
            // The kept part is as long as this server's whole file, or longer.
            part.discard();
            return fetch(source, part);
        }
    }

    private Sha256 copy(Path file, Part part) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new HttpFault.Refused(0, "there is no such readable file");
        }
        part.discard();
        try (var in = Files.newInputStream(file)) {
            return part.append(in, size);
        }
    }

    /** The bytes so far, and those who are told of them. */
    private record Part(Path file, Progress.Meter meter, LongConsumer progress) {
        long size() {
            return file.toFile().length();
        }

        void discard() throws IOException {
            meter.advance(-size());
            Files.deleteIfExists(file);
        }

        /** Returns the hash of the whole part. */
        Sha256 append(InputStream in, long wholeSize) throws IOException {
            long kept = size();
            var digest = Sha256.newDigest();
            try (var out = new BufferedOutputStream(
                    Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND), BUFFER_SIZE)) {
                var buffer = new byte[BUFFER_SIZE];
                // One byte too many is enough to fail the hash; a server cannot fill the disk.
                for (long have = kept; have <= wholeSize; ) {
                    int count = in.read(buffer);
                    if (count < 0) {
                        break;
                    }
                    out.write(buffer, 0, count);
                    digest.update(buffer, 0, count);
                    have += count;
                    meter.advance(count);
                    progress.accept(have);
                }
            }
            return kept == 0 ? Sha256.finish(digest) : Sha256.of(file);
        }
    }
}
