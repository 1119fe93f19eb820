package onebit.os.base;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.function.LongConsumer;

/** A partial download, to which each attempt appends. It is hashed while it is written, where possible. */
public final class PartFile {
    private static final int BUFFER_SIZE = 64 * 1024;

    private final Path file;
    private final Progress.Meter meter;
    private final MessageDigest digest = Sha256.newDigest();
    private long hashed;

    /** The meter starts at what an earlier transfer has left. */
    public PartFile(Path file, Progress.Meter meter) throws IOException {
        this.file = file;
        this.meter = meter;
        meter.advance(size());
    }

    public long size() throws IOException {
        return Files.exists(file) ? Files.size(file) : 0;
    }

    public void discard() throws IOException {
        meter.advance(-size());
        Files.deleteIfExists(file);
        digest.reset();
        hashed = 0;
    }

    /** Stops a little past {@code wholeSize}, so that an oversized file fails its check and cannot fill the disk. */
    public void append(InputStream in, long wholeSize, LongConsumer progress) throws IOException {
        long have = size();
        boolean hashing = hashed == have;
        try (var out = new BufferedOutputStream(
                Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND), BUFFER_SIZE)) {
            var buffer = new byte[BUFFER_SIZE];
            for (int count; have <= wholeSize && (count = in.read(buffer)) >= 0; ) {
                out.write(buffer, 0, count);
                have += count;
                if (hashing) {
                    digest.update(buffer, 0, count);
                    hashed = have;
                }
                meter.advance(count);
                progress.accept(have);
            }
        }
    }

    /** Whether every byte has come through {@link #append}, so that {@link #sha256} need not read the file. */
    public boolean isHashed() throws IOException {
        return hashed == size();
    }

    public Sha256 sha256() throws IOException {
        if (!isHashed()) {
            return Sha256.of(file);
        }
        // Finishing resets the digest.
        hashed = 0;
        return Sha256.finish(digest);
    }
}
