package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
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
    /** The size to give when only a file's hash is known. It also limits how much is downloaded. */
    public static final long UNKNOWN_SIZE = 8L << 30;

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

    /** Downloads the file to {@code target} and verifies it. An interrupted download is resumed. */
    public void saveTo(Path target, Progress.Meter meter) throws IOException {
        saveTo(target, meter, Optional.empty());
    }

    /** {@code ifMissing} is the advice to show when a source answers, but lacks the file or has different contents. */
    public void saveTo(Path target, Progress.Meter meter, Optional<String> ifMissing) throws IOException {
        saveTo(target, meter, ifMissing, Retries.SHARED);
    }

    void saveTo(Path target, Progress.Meter meter, Optional<String> ifMissing, Retries retries) throws IOException {
        synchronized (UNDER_WAY.computeIfAbsent(target, _ -> new Object())) {
            if (isAt(target)) {
                return;
            }
            Files.createDirectories(requireNonNull(target.getParent()));
            var part = target.resolveSibling(target.getFileName() + ".part");
            try (var _ = Io.lock(target.resolveSibling(target.getFileName() + ".lock"))) {
                if (!isAt(target)) {
                    var bytes = new PartFile(part, meter);
                    retries.first(sources, (source, progress) -> fetchChecked(source, bytes, progress));
                    // Without the flush, a power cut could leave an incomplete file under the final name.
                    AtomicFile.flush(part);
                    Files.move(part, target, StandardCopyOption.ATOMIC_MOVE);
                }
            } catch (NoSourceLeft e) {
                throw e.asFailure("%s with SHA-256 %s".formatted(name, sha256), ifMissing.orElse("check the address"));
            }
        }
    }

    private Sha256 fetchChecked(URI source, PartFile part, LongConsumer progress) throws IOException {
        boolean resumed = part.size() > 0;
        var got = fetch(source, part, progress);
        if (!got.equals(sha256) && resumed) {
            // The bytes from the earlier try may be the wrong ones.
            part.discard();
            got = fetch(source, part, progress);
        }
        if (!got.equals(sha256)) {
            part.discard();
            throw new HttpFault.Refused(200, "its SHA-256 is " + got);
        }
        return got;
    }

    private Sha256 fetch(URI source, PartFile part, LongConsumer progress) throws IOException {
        if ("file".equals(source.getScheme())) {
            return copy(Path.of(source), part, progress);
        }
        if (part.size() >= size) {
            part.discard();
        }
        long from = part.size();
        var request = new HashMap<>(headers);
        if (from > 0) {
            request.put("Range", "bytes=" + from + "-");
        }
        try (var response = Http.once("GET", source, request);
                var body = ParallelBody.of(response, response.isPartial() ? from : 0)) {
            if (!response.isPartial()) {
                part.discard();
            }
            part.append(body, size, progress);
            return part.sha256();
        } catch (HttpFault.Refused e) {
            if (e.status() != 416 || from == 0) {
                throw e;
            }
            // The kept part is as long as this server's whole file, or longer.
            part.discard();
            return fetch(source, part, progress);
        }
    }

    private Sha256 copy(Path file, PartFile part, LongConsumer progress) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new HttpFault.Refused(0, "there is no such readable file");
        }
        part.discard();
        try (var in = Files.newInputStream(file)) {
            part.append(in, size, progress);
            return part.sha256();
        }
    }
}
