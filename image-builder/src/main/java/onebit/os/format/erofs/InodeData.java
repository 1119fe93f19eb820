package onebit.os.format.erofs;

import java.nio.ByteBuffer;
import java.util.Arrays;
import onebit.os.base.Io;

/**
 * Where an inode's data is.
 *
 * @param field the inode's union: a block address, a count of compressed blocks, or a device number
 * @param tail what follows the inode and its attributes: inline data, or the index of compressed blocks
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and never changed once made.
record InodeData(int layout, long size, int field, byte[] tail) {
    private static final int BIG_CLUSTERS = 2;

    static InodeData plain(long size, int firstBlock) {
        return new InodeData(Erofs.LAYOUT_PLAIN, size, firstBlock, new byte[0]);
    }

    static InodeData inline(byte[] bytes) {
        return bytes.length == 0 ? plain(0, 0) : new InodeData(Erofs.LAYOUT_INLINE, bytes.length, 0, bytes);
    }

    static InodeData device(int major, int minor) {
        return plain(0, (minor & 0xff) | (major << 8) | ((minor & ~0xff) << 12));
    }

    /** A file whose pieces lie one after the other from {@code firstBlock}, each taking its count of blocks. */
    static InodeData pieces(long size, int firstBlock, int[] counts) {
        int total = Arrays.stream(counts).sum();
        if (total == Erofs.blocks(size)) {
            return plain(size, firstBlock);
        }
        var index = Io.littleEndian(Erofs.MAP_HEADER_SIZE + Erofs.blocks(size) * Erofs.INDEX_SIZE);
        index.putShort(4, (short) BIG_CLUSTERS).put(6, (byte) Erofs.ZSTD).position(Erofs.MAP_HEADER_SIZE);
        int block = firstBlock;
        for (int piece = 0; piece < counts.length; piece++) {
            int length = (int) Math.min(Erofs.PIECE, size - (long) piece * Erofs.PIECE);
            indexPiece(index, length, block, counts[piece]);
            block += counts[piece];
        }
        return new InodeData(Erofs.LAYOUT_COMPRESSED, size, total, index.array());
    }

    // The index has one entry for each 4 KiB of the plain file.
    private static void indexPiece(ByteBuffer index, int length, int block, int count) {
        if (count == Erofs.blocks(length)) {
            for (int i = 0; i < count; i++) {
                entry(index, Erofs.INDEX_PLAIN, 0).putInt(block + i);
            }
            return;
        }
        int whole = length / Erofs.BLOCK;
        entry(index, Erofs.INDEX_HEAD, 0).putInt(block);
        for (int i = 1; i < whole; i++) {
            entry(index, Erofs.INDEX_CONTINUES, 0)
                    .putShort((short) (i == 1 ? Erofs.INDEX_BLOCK_COUNT | count : i))
                    .putShort((short) (whole - i));
        }
        if (length % Erofs.BLOCK != 0) {
            // An empty extent that starts at the end of the file, and so ends the one before it.
            entry(index, Erofs.INDEX_PLAIN, length % Erofs.BLOCK).putInt(0);
        }
    }

    private static ByteBuffer entry(ByteBuffer index, int type, int startInBlock) {
        return index.putShort((short) type).putShort((short) startInBlock);
    }
}
