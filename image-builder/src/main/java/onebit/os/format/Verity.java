package onebit.os.format;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import java.util.stream.IntStream;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Region;
import onebit.os.base.Sha256;
import onebit.os.base.Workers;

/** A dm-verity hash tree as veritysetup lays it out: version 1, SHA-256, 4096-byte blocks, no salt. */
public record Verity(Sha256 rootHash, long dataBlocks, long size) {
    public static final int BLOCK = 4096;

    public static final int HASH = 32;
    private static final int BLOCKS_PER_JOB = 64;

    /** Hashes {@code dataSize} bytes of {@code data}, and writes the superblock and the tree to {@code target}. */
    public static Verity write(Region data, long dataSize, UUID uuid, Region target) throws IOException {
        return over(hashData(data, Math.toIntExact(dataSize / BLOCK)), uuid, target);
    }

    /** The same, for data whose blocks have been hashed already. */
    public static Verity over(byte[] blockHashes, UUID uuid, Region target) throws IOException {
        long dataBlocks = blockHashes.length / HASH;
        var hashes = blockHashes;
        var levels = new ArrayDeque<byte[]>();
        while (hashes.length > HASH) {
            levels.addFirst(Arrays.copyOf(hashes, (int) Io.roundUp(hashes.length, BLOCK)));
            hashes = hashesOf(ByteBuffer.wrap(levels.getFirst()));
        }
        target.write(0, superblock(uuid, dataBlocks));
        long size = BLOCK;
        for (var level : levels) {
            target.write(size, level);
            size += level.length;
        }
        return new Verity(new Sha256(HexFormat.of().formatHex(hashes)), dataBlocks, size);
    }

    public static UUID uuidOf(Region hashTree) throws IOException {
        var bytes = ByteBuffer.wrap(hashTree.readBytes(16, 16));
        return new UUID(bytes.getLong(), bytes.getLong());
    }

    private static byte[] hashData(Region data, int blocks) throws IOException {
        var hashes = new byte[blocks * HASH];
        var starts = IntStream.iterate(0, first -> first < blocks, first -> first + BLOCKS_PER_JOB)
                .boxed()
                .toList();
        Workers.perCore().map(starts, first -> {
            var own = hashesOf(data.read((long) first * BLOCK, Math.min(BLOCKS_PER_JOB, blocks - first) * BLOCK));
            System.arraycopy(own, 0, hashes, first * HASH, own.length);
            return first;
        });
        return hashes;
    }

    /** The hash of each block that remains in the buffer, one after the other. */
    public static byte[] hashesOf(ByteBuffer blocks) {
        var digest = Sha256.newDigest();
        var hashes = ByteBuffer.allocate(blocks.remaining() / BLOCK * HASH);
        for (int at = blocks.position(); hashes.hasRemaining(); at += BLOCK) {
            digest.update(blocks.slice(at, BLOCK));
            hashes.put(digest.digest());
        }
        return hashes.array();
    }

    private static byte[] superblock(UUID uuid, long dataBlocks) {
        return Io.littleEndian(BLOCK)
                .put(0, "verity".getBytes(US_ASCII))
                .putInt(8, 1)
                .putInt(12, 1)
                .put(16, Fields.uuid(uuid))
                .put(32, "sha256".getBytes(US_ASCII))
                .putInt(64, BLOCK)
                .putInt(68, BLOCK)
                .putLong(72, dataBlocks)
                .array();
    }
}
