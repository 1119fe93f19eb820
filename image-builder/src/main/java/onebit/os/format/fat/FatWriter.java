package onebit.os.format.fat;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Region;
import onebit.os.base.Text;
import onebit.os.tree.Content;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Writes a tree's folders and files as FAT32 with 4096-byte clusters, each stored contiguously from the start. */
public final class FatWriter {
    private static final int CLUSTER = 4096;
    private static final int FIRST_CLUSTER = 2;
    private static final int RESERVED_SECTORS = 32;
    private static final int BACKUP_BOOT_SECTOR = 6;
    private static final int END_OF_CHAIN = 0x0fffffff;

    private final Tree tree;
    private final Volume volume;
    private final int tableSize;
    private final long dataOffset;
    private final int clusters;
    private final ByteBuffer table;
    private final Map<String, Integer> firstClusters = new HashMap<>();
    private int nextCluster = FIRST_CLUSTER;

    /** {@code size} must be at least 257 MiB: with fewer clusters, drivers take the volume for FAT16. */
    public record Volume(String label, int serial, long size, int sectorSize, long offsetOnDisk, Instant date) {}

    private FatWriter(Tree tree, Volume volume) {
        this.tree = tree;
        this.volume = volume;
        tableSize = (int) Io.roundUp(volume.size() / CLUSTER * Integer.BYTES, CLUSTER);
        dataOffset = (long) RESERVED_SECTORS * volume.sectorSize() + 2L * tableSize;
        clusters = (int) ((volume.size() - dataOffset) / CLUSTER);
        table = Io.littleEndian(tableSize).putInt(0x0ffffff8).putInt(END_OF_CHAIN);
    }

    /** Writes every byte that the file system relies on, zeros too, and returns where those bytes end. */
    public static long write(Tree tree, Volume volume, Region target) throws IOException {
        var writer = new FatWriter(tree, volume);
        writer.allocate();
        try (var out = new BufferedOutputStream(target.writer(0), Io.BUFFER_SIZE)) {
            out.write(writer.reservedSectors());
            out.write(writer.table.array());
            out.write(writer.table.array());
            for (var path : tree.nodes().keySet()) {
                var content = writer.contentOf(path);
                content.copyTo(out);
                out.write(new byte[Math.floorMod(-content.size(), CLUSTER)]);
            }
        }
        return writer.dataOffset + (long) (writer.nextCluster - FIRST_CLUSTER) * CLUSTER;
    }

    private void allocate() {
        var spellings = new HashMap<String, String>();
        for (var path : tree.nodes().keySet()) {
            var twin = spellings.put(path.toLowerCase(Locale.ROOT), path);
            if (twin != null) {
                throw new BadInput("%s and %s are the same name on FAT".formatted(twin, path), "rename one of them");
            }
            long count = Math.ceilDiv(contentOf(path).size(), CLUSTER);
            if (nextCluster - FIRST_CLUSTER + count > clusters) {
                throw new BadInput(
                        "%s does not fit the %s boot partition".formatted(path, Text.size(volume.size())),
                        "make it smaller");
            }
            firstClusters.put(path, count == 0 ? 0 : nextCluster);
            for (long left = count; left > 0; left--) {
                nextCluster++;
                table.putInt(left == 1 ? END_OF_CHAIN : nextCluster);
            }
        }
    }

    // A folder's size is right even before its entries have their clusters.
    private Content contentOf(String path) {
        if (tree.nodes().get(path) instanceof Node.File file) {
            return file.content();
        }
        var folder = new FatFolder(volume.date());
        var parent = TreePath.parent(path);
        if (path.equals(TreePath.ROOT)) {
            folder.addLabel(volume.label());
        } else {
            folder.addDots(clusterOf(path), parent.equals(TreePath.ROOT) ? 0 : clusterOf(parent));
        }
        tree.below(path).forEach((child, node) -> {
            if (TreePath.parent(child).equals(path)) {
                long size = node instanceof Node.File file ? file.content().size() : 0;
                folder.add(
                        new FatFolder.Item(TreePath.name(child), node instanceof Node.Folder, clusterOf(child), size));
            }
        });
        return Content.of(folder.bytes());
    }

    private int clusterOf(String path) {
        return firstClusters.getOrDefault(path, 0);
    }

    private byte[] reservedSectors() {
        int sector = volume.sectorSize();
        var sectors = Io.littleEndian(RESERVED_SECTORS * sector)
                .put(0, HexFormat.of().parseHex("eb5890"))
                .put(3, "MSWIN4.1".getBytes(US_ASCII))
                .putShort(11, (short) sector)
                .put(13, (byte) (CLUSTER / sector))
                .putShort(14, (short) RESERVED_SECTORS)
                .put(16, (byte) 2)
                .put(21, (byte) 0xf8)
                .putShort(24, (short) 32)
                .putShort(26, (short) 64)
                .putInt(28, (int) (volume.offsetOnDisk() / sector))
                .putInt(32, (int) (volume.size() / sector))
                .putInt(36, tableSize / sector)
                .putInt(44, FIRST_CLUSTER)
                .putShort(48, (short) 1)
                .putShort(50, (short) BACKUP_BOOT_SECTOR)
                .put(64, (byte) 0x80)
                .put(66, (byte) 0x29)
                .putInt(67, volume.serial())
                .put(71, "%-11sFAT32   ".formatted(volume.label()).getBytes(US_ASCII))
                .putShort(510, (short) 0xaa55)
                // The second sector is FSInfo.
                .putInt(sector, 0x41615252)
                .putInt(sector + 484, 0x61417272)
                .putInt(sector + 488, clusters - (nextCluster - FIRST_CLUSTER))
                .putInt(sector + 492, nextCluster)
                .putInt(sector + 508, 0xaa550000);
        return sectors.put(BACKUP_BOOT_SECTOR * sector, sectors.array(), 0, 2 * sector)
                .array();
    }
}
