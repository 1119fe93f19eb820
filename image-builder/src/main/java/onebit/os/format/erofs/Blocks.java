package onebit.os.format.erofs;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import onebit.os.base.Region;
import onebit.os.format.Verity;

/** A file system's blocks as they are written in order, with the hash of each that dm-verity wants. */
public final class Blocks {
    private final Region target;
    private final ByteArrayOutputStream hashes = new ByteArrayOutputStream();
    private byte[] firstHash = new byte[Verity.HASH];

    /** Leaves the first block for {@link #setFirst}. */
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
        target.write(size(), blocks);
        hashes.writeBytes(Verity.hashesOf(ByteBuffer.wrap(blocks)));
    }

    /** As many blocks from a file's start as there are hashes. The kernel copies them, or shares them if it can. */
    void copy(FileChannel from, byte[] theirHashes) throws IOException {
        long length = (long) theirHashes.length / Verity.HASH * Erofs.BLOCK;
        var to = target.channel().position(target.start() + size());
        for (long done = 0; done < length; ) {
            long count = from.transferTo(done, length - done, to);
            if (count == 0) {
                throw new EOFException("a cache entry was cut short while it was read");
            }
            done += count;
        }
        hashes.writeBytes(theirHashes);
    }

    void setFirst(byte[] block) throws IOException {
        target.write(0, block);
        firstHash = Verity.hashesOf(ByteBuffer.wrap(block));
    }
}
