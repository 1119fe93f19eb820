package onebit.os.format.fat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import onebit.os.base.Fields;
import onebit.os.base.Malformed;
import onebit.os.base.Region;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Reads a FAT32 volume of an ESP's size into memory. */
public final class FatReader {
    private static final int MAX_TABLE_SIZE = 16 << 20;
    private static final int MAX_FILE_SIZE = 256 << 20;
    private static final int END_OF_CHAIN = 0x0ffffff8;

    private final Region volume;
    private final int clusterSize;
    private final long dataOffset;
    private final ByteBuffer table;
    private final BitSet used = new BitSet();

    private FatReader(Region volume, ByteBuffer boot) throws IOException {
        long sector = Fields.u16(boot, 11);
        long tableOffset = Fields.u16(boot, 14) * sector;
        long tableSize = Fields.u32(boot, 36) * sector;
        Malformed.unless(
                Fields.u16(boot, 510) == 0xaa55 && tableSize > 0 && tableSize <= MAX_TABLE_SIZE,
                "the ESP holds no FAT32");
        this.volume = volume;
        this.clusterSize = (int) (Fields.u8(boot, 13) * sector);
        this.dataOffset = tableOffset + Fields.u8(boot, 16) * tableSize;
        this.table = volume.read(tableOffset, (int) tableSize);
    }

    public static Tree read(Region volume) throws IOException {
        return Malformed.guard("ESP", () -> {
            var boot = volume.read(0, 512);
            var tree = Tree.builder();
            new FatReader(volume, boot).readFolder(TreePath.ROOT, boot.getInt(44), tree);
            return tree.build();
        });
    }

    private void readFolder(String folder, int cluster, Tree.Builder tree) throws IOException {
        tree.folder(folder);
        for (var item : FatFolder.parse(readChain(cluster))) {
            var path = TreePath.of(folder + "/" + item.name());
            if (item.folder()) {
                readFolder(path, item.cluster(), tree);
            } else {
                var bytes = ByteBuffer.wrap(readChain(item.cluster()));
                tree.file(path, Content.of(Fields.bytes(bytes, 0, Math.toIntExact(item.size()))));
            }
        }
    }

    private byte[] readChain(int first) throws IOException {
        var bytes = new ByteArrayOutputStream();
        for (int cluster = first; cluster != 0 && cluster < END_OF_CHAIN; ) {
            int next = table.getInt(Math.multiplyExact(cluster, Integer.BYTES)) & 0x0fffffff;
            Malformed.unless(
                    !used.get(cluster) && bytes.size() < MAX_FILE_SIZE, "a file on the ESP has a broken cluster chain");
            used.set(cluster);
            bytes.writeBytes(volume.readBytes(dataOffset + (cluster - 2L) * clusterSize, clusterSize));
            cluster = next;
        }
        return bytes.toByteArray();
    }
}
