package onebit.os.format.erofs;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import onebit.os.base.DirectIo;
import onebit.os.base.Region;
import onebit.os.base.Task;
import onebit.os.base.Workers;
import onebit.os.format.Verity;
import org.apache.commons.io.function.IOBiConsumer;

/**
 * A file system's blocks as they are written in order, with the hash of each that dm-verity wants. The target may be
 * open for {@link DirectIo}: one buffer goes to the disk while the other is filled.
 */
public final class Blocks {
    private static final int CHUNK = 4 << 20;

    private final Region target;
    private final Workers writer = new Workers(1);
    private final ByteArrayOutputStream hashes = new ByteArrayOutputStream();
    private byte[] firstHash = new byte[Verity.HASH];
    private ByteBuffer filling = DirectIo.buffer(CHUNK);
    private Task<ByteBuffer> writing = writer.start(() -> DirectIo.buffer(CHUNK));
    private long sent = Erofs.BLOCK;

    /** Leaves the first block for {@link #finish}. */
    Blocks(Region target) {
        this.target = target;
        hashes.writeBytes(firstHash);
    }

    public long size() {
        return (long) hashes.size() / Verity.HASH * Erofs.BLOCK;
    }

    public byte[] hashes() {
        return ByteBuffer.wrap(hashes.toByteArray()).put(firstHash).array();
    }

    void write(byte[] blocks) throws IOException {
        append(blocks.length, (from, part) -> part.put(blocks, Math.toIntExact(from), part.remaining()));
        hashes.writeBytes(Verity.hashesOf(ByteBuffer.wrap(blocks)));
    }

    /** Copies one block from the start of the file for each hash in {@code theirHashes}. */
    void copy(FileChannel file, byte[] theirHashes) throws IOException {
        append((long) theirHashes.length / Verity.HASH * Erofs.BLOCK, Region.of(file)::fill);
        hashes.writeBytes(theirHashes);
    }

    void finish(byte[] firstBlock) throws IOException {
        send();
        writing.await();
        target.write(0, filling.put(firstBlock).flip());
        firstHash = Verity.hashesOf(ByteBuffer.wrap(firstBlock));
    }

    /** {@code source} fills a buffer with its bytes from an offset on. */
    private void append(long length, IOBiConsumer<Long, ByteBuffer> source) throws IOException {
        for (long done = 0; done < length; ) {
            int count = (int) Math.min(length - done, filling.remaining());
            source.accept(done, filling.slice(filling.position(), count));
            done += count;
            if (!filling.position(filling.position() + count).hasRemaining()) {
                send();
            }
        }
    }

    private void send() throws IOException {
        var full = filling.flip();
        long offset = sent;
        sent += full.remaining();
        filling = writing.await();
        writing = writer.start(() -> {
            target.write(offset, full);
            return full.clear();
        });
    }
}
