package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/** A file whose size and hash are known, and the addresses that may have it, best first. */
public record Download(String name, long size, Sha256 sha256, List<URI> sources) {
    /** For a file that is pinned by its hash alone. It is also the most that is then read. */
    public static final long UNKNOWN_SIZE = 8L << 30;

    // A file lock belongs to the whole process, so threads need a lock of their own.
    private static final ConcurrentMap<Path, Object> UNDER_WAY = new ConcurrentHashMap<>();

    public boolean isAt(Path file) throws IOException {
        return Files.isRegularFile(file)
                && (size == UNKNOWN_SIZE || Files.size(file) == size)
                && Sha256.of(file).equals(sha256);
    }

    /** Leaves the checked file at {@code target}, going on from where an earlier try stopped. */
    public void saveTo(Path target, Progress.Meter meter) throws IOException {
        synchronized (UNDER_WAY.computeIfAbsent(target, _ -> new Object())) {
            if (isAt(target)) {
                return;
            }
            Files.createDirectories(requireNonNull(target.getParent()));
            var part = Path.of(target + ".part");
            try (var _ = Io.lock(Path.of(target + ".lock"))) {
                if (!isAt(target)) {
                    fetchFromAnySource(part, meter);
                    Files.move(part, target, StandardCopyOption.ATOMIC_MOVE);
                }
            }
        }
    }

    private void fetchFromAnySource(Path part, Progress.Meter meter) throws IOException {
        var attempts = new ArrayList<String>();
        var down = new HashSet<String>();
        boolean wrongContent = false;
        meter.advance(sizeOf(part));
        for (var source : sources) {
            if (down.contains(source.getAuthority())) {
                continue;
            }
            try {
                boolean resumed = sizeOf(part) > 0;
                var got = Http.retrying(() -> fetch(source, part, meter));
                if (!got.equals(sha256) && resumed) {
                    // The bytes from the earlier try may be the wrong ones.
                    discard(part, meter);
                    got = Http.retrying(() -> fetch(source, part, meter));
                }
                if (got.equals(sha256)) {
                    return;
                }
                discard(part, meter);
                wrongContent = true;
                attempts.add("%s: its SHA-256 is %s".formatted(Http.shown(source), got));
            } catch (Http.Refused e) {
                attempts.add(Http.shown(source) + ": " + e.getMessage());
            } catch (Http.Unreachable e) {
                down.add(source.getAuthority());
                attempts.add(Http.shown(source) + ": " + e.getMessage());
            }
        }
        var problem = "cannot get %s with SHA-256 %s:%s".formatted(name, sha256, Text.quote(attempts));
        if (down.isEmpty() || wrongContent) {
            throw new Failed(
                    problem,
                    "if the lock was edited, restore it; otherwise try another --mirror, or run `1bit-os lock`");
        }
        throw new TryLater(problem, "check the network and run the command again; what was downloaded is kept");
    }

    private Sha256 fetch(URI source, Path part, Progress.Meter meter) throws IOException {
        if (sizeOf(part) >= size || size == UNKNOWN_SIZE) {
            discard(part, meter);
        }
        try (var response = Http.get(source, sizeOf(part))) {
            if (response.offset() == 0) {
                discard(part, meter);
            }
            try (var out = Files.newOutputStream(part, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                var buffer = new byte[64 * 1024];
                // One byte too many is enough to fail the hash; a server cannot fill the disk.
                for (long have = response.offset(); have <= size; ) {
                    int count = response.body().read(buffer);
                    if (count < 0) {
                        break;
                    }
                    out.write(buffer, 0, count);
                    have += count;
                    meter.advance(count);
                }
            }
        }
        return Sha256.of(part);
    }

    private static void discard(Path part, Progress.Meter meter) throws IOException {
        meter.advance(-sizeOf(part));
        Files.deleteIfExists(part);
    }

    private static long sizeOf(Path part) throws IOException {
        return Files.exists(part) ? Files.size(part) : 0;
    }
}
