package onebit.os.flash;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import onebit.os.base.DirectIo;
import onebit.os.base.Failed;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.base.Workers;
import onebit.os.format.Gpt;
import org.apache.commons.io.function.IOBiConsumer;

/** Writes to a flash target, and reads back from the medium itself, past the page cache. */
final class DiskWriter implements Closeable {
    private static final int CHUNK = 4 << 20;

    private final FlashTarget target;
    private final FileChannel buffered;
    private final FileChannel direct;

    /** {@code length} bytes of a file, and where on the disk they go. All are multiples of 4096. */
    record Piece(long offset, Path file, long from, long length) {}

    DiskWriter(FlashTarget target) throws IOException {
        this.target = target;
        // The file may come to hold the box's secrets.
        buffered = FileChannel.open(
                target.path(),
                Set.of(StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        direct = openDirect();
    }

    private FileChannel openDirect() throws IOException {
        try {
            return DirectIo.open(target.path());
        } catch (IOException e) {
            var problem = "%s cannot be opened for direct access: %s".formatted(target.path(), IoErrors.reason(e));
            if (target.isDisk()) {
                throw new IOException(problem, e);
            }
            Progress.step(problem + "; so the check reads from the cache");
            return buffered;
        }
    }

    void erase(long offset, long length) throws IOException {
        Region.of(buffered).write(offset, new byte[Math.toIntExact(length)]);
    }

    void writeAndVerify(List<Piece> pieces) throws IOException {
        buffered.force(false);
        long total = pieces.stream().mapToLong(Piece::length).sum();
        // Direct writes also keep the progress meter accurate: a stick is far slower than the page cache.
        try (var meter = Progress.meter("Writing", total)) {
            eachChunk(pieces, meter, (offset, bytes) -> Region.of(direct).write(offset, bytes));
            direct.force(false);
        }
        // Verifies only after all writes, since a stick with a fake capacity wraps around and overwrites its start.
        try (var meter = Progress.meter("Verifying", total)) {
            var found = ThreadLocal.withInitial(DiskWriter::alignedBuffer);
            eachChunk(pieces, meter, (offset, bytes) -> requireSame(offset, bytes, found.get()));
        }
    }

    void writeTable(Gpt table) throws IOException {
        table.write(Region.of(buffered), target.size());
        buffered.force(false);
        var start = alignedBuffer().limit(64 * 1024);
        direct.read(start, 0);
        var expected = Region.of(buffered).read(0, start.position());
        if (!start.flip().equals(expected) || !Gpt.read(Region.of(buffered)).equals(table)) {
            throw mismatch(0);
        }
    }

    private void requireSame(long offset, ByteBuffer expected, ByteBuffer found) throws IOException {
        direct.read(found.clear().limit(expected.remaining()), offset);
        int difference = found.flip().mismatch(expected);
        if (difference >= 0) {
            throw mismatch(offset + difference);
        }
    }

    private Failed mismatch(long offset) {
        return new Failed(
                "%s returned different data than was written, at byte %d".formatted(target.path(), offset),
                "the disk is faulty; use another");
    }

    // Two at a time, so that the disk always has a request waiting.
    private static void eachChunk(List<Piece> pieces, Progress.Meter meter, IOBiConsumer<Long, ByteBuffer> action)
            throws IOException {
        var buffers = ThreadLocal.withInitial(DiskWriter::alignedBuffer);
        var workers = new Workers(2);
        for (var piece : pieces) {
            try (var source = FileChannel.open(piece.file())) {
                workers.map(
                        LongStream.iterate(0, at -> at < piece.length(), at -> at + CHUNK)
                                .boxed()
                                .toList(),
                        at -> {
                            int length = (int) Math.min(CHUNK, piece.length() - at);
                            action.accept(
                                    piece.offset() + at,
                                    Region.of(source)
                                            .fill(
                                                    piece.from() + at,
                                                    buffers.get().clear().limit(length)));
                            meter.advance(length);
                            return at;
                        });
            }
        }
    }

    private static ByteBuffer alignedBuffer() {
        return DirectIo.buffer(CHUNK);
    }

    @Override
    public void close() throws IOException {
        try (buffered) {
            direct.close();
        }
    }
}
