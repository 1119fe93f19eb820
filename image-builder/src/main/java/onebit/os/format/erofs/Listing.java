package onebit.os.format.erofs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.Io;

/** A folder's entries, in the byte order that the kernel's binary search needs. */
final class Listing {
    private final SortedMap<byte[], Inode> entries = new TreeMap<>(Arrays::compareUnsigned);

    void add(String name, Inode inode) {
        entries.put(name.getBytes(UTF_8), inode);
        inode.links++;
    }

    /** Its length does not depend on the inodes' numbers. The last block is not padded. */
    byte[] encode() {
        var out = new ByteArrayOutputStream();
        var block = new ArrayList<Map.Entry<byte[], Inode>>();
        int used = 0;
        for (var entry : entries.entrySet()) {
            int size = Erofs.DIRENT_SIZE + entry.getKey().length;
            if (used + size > Erofs.BLOCK) {
                out.writeBytes(encode(block, Erofs.BLOCK));
                block.clear();
                used = 0;
            }
            block.add(entry);
            used += size;
        }
        out.writeBytes(encode(block, used));
        return out.toByteArray();
    }

    private static byte[] encode(List<Map.Entry<byte[], Inode>> entries, int size) {
        var block = Io.littleEndian(size);
        int nameOffset = entries.size() * Erofs.DIRENT_SIZE;
        for (var entry : entries) {
            block.putLong(entry.getValue().number)
                    .putShort((short) nameOffset)
                    .put(entry.getValue().entryType())
                    .put((byte) 0)
                    .put(nameOffset, entry.getKey());
            nameOffset += entry.getKey().length;
        }
        return block.array();
    }
}
