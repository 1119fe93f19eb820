package onebit.os.format.erofs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.CRC32C;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Region;
import onebit.os.tree.Content;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * Writes a tree as EROFS with zstd: the superblock, the files' blocks in path order, the large folders, then the
 * inodes. The bytes depend on the tree, the date and the UUID alone.
 */
public final class ErofsWriter {
    private static final int HAS_CHECKSUM = 1;
    private static final int HAS_MTIME = 2;
    private static final int ZERO_PADDING = 1;
    private static final int COMPRESSION_SETTINGS = 2;

    private final Extents extents;
    private final Blocks out;
    private final List<Inode> inodes = new ArrayList<>();
    private final Map<Inode, Listing> folders = new LinkedHashMap<>();
    private final Map<Content, InodeData> written = new HashMap<>();

    private ErofsWriter(Extents extents, Blocks out) {
        this.extents = extents;
        this.out = out;
    }

    public static Blocks write(Tree tree, Extents extents, Instant date, UUID uuid, Region target) throws IOException {
        extents.prepare(tree);
        var writer = new ErofsWriter(extents, new Blocks(target));
        writer.collect(tree);
        for (var inode : writer.inodes) {
            inode.data = writer.writeData(inode);
        }
        int metadataSize = writer.numberInodes();
        writer.writeFolders();
        int metadataBlock = writer.nextBlock();
        writer.writeInodes(metadataSize, date);
        writer.out.finish(writer.firstBlock(metadataBlock, date, uuid));
        return writer.out;
    }

    private void collect(Tree tree) {
        var byPath = new HashMap<String, Inode>();
        var hardLinks = new HashMap<Node, Inode>();
        tree.nodes().forEach((path, node) -> {
            var inode = node instanceof Node.File file && !file.linkGroup().isEmpty()
                    ? hardLinks.computeIfAbsent(node, this::newInode)
                    : newInode(node);
            byPath.put(path, inode);
            var parent = requireNonNull(byPath.get(TreePath.parent(path)));
            if (node instanceof Node.Folder) {
                var listing = new Listing();
                listing.add(".", inode);
                listing.add("..", parent);
                folders.put(inode, listing);
            }
            if (!path.equals(TreePath.ROOT)) {
                requireNonNull(folders.get(parent)).add(TreePath.name(path), inode);
            }
        });
    }

    private Inode newInode(Node node) {
        inodes.add(new Inode(node));
        return inodes.getLast();
    }

    private InodeData writeData(Inode inode) throws IOException {
        return switch (inode.node) {
            case Node.File file
            when !Extents.keeps(file.content()) ->
                writeSmall(inode, file.content().bytes());
            case Node.File file -> writeLarge(file.content());
            case Node.Symlink link -> writeSmall(inode, link.target().getBytes(UTF_8));
            case Node.Special special -> InodeData.device(special.major(), special.minor());
            case Node.Folder _ -> {
                // Only the listing's size matters for now, since its entries need the inodes' numbers.
                var draft = requireNonNull(folders.get(inode)).encode();
                yield inode.canInline(draft.length) ? InodeData.inline(draft) : inode.data;
            }
        };
    }

    private InodeData writeSmall(Inode inode, byte[] bytes) throws IOException {
        if (inode.canInline(bytes.length)) {
            return InodeData.inline(bytes);
        }
        var data = InodeData.plain(bytes.length, nextBlock());
        out.write(Arrays.copyOf(bytes, Erofs.blocks(bytes.length) * Erofs.BLOCK));
        return data;
    }

    // Files with the same content share their blocks.
    private InodeData writeLarge(Content content) throws IOException {
        var data = written.get(content);
        if (data == null) {
            data = InodeData.pieces(content.size(), nextBlock(), extents.copyBlocks(content, out));
            written.put(content, data);
        }
        return data;
    }

    private int numberInodes() {
        // Number 0 stays unused, as readdir(3) skips such entries. The root comes first: its number has only 16 bits.
        long offset = Erofs.SLOT;
        for (var inode : inodes) {
            int mustStayTogether = inode.data.layout() == Erofs.LAYOUT_INLINE ? inode.sizeOnDisk() : Erofs.INODE_SIZE;
            if (offset % Erofs.BLOCK + mustStayTogether > Erofs.BLOCK) {
                offset = Io.roundUp(offset, Erofs.BLOCK);
            }
            inode.number = Math.toIntExact(offset / Erofs.SLOT);
            offset = Io.roundUp(offset + inode.sizeOnDisk(), Erofs.SLOT);
        }
        return Math.toIntExact(Io.roundUp(offset, Erofs.BLOCK));
    }

    private void writeFolders() throws IOException {
        for (var folder : folders.entrySet()) {
            folder.getKey().data = writeSmall(folder.getKey(), folder.getValue().encode());
        }
    }

    private void writeInodes(int size, Instant date) throws IOException {
        var metadata = Io.littleEndian(size);
        inodes.forEach(inode -> inode.writeTo(metadata, date));
        out.write(metadata.array());
    }

    private int nextBlock() {
        return Erofs.blocks(out.size());
    }

    private byte[] firstBlock(int metadataBlock, Instant date, UUID uuid) {
        var block = Io.littleEndian(Erofs.BLOCK);
        var superblock = block.slice(Erofs.SUPERBLOCK_OFFSET, Erofs.BLOCK - Erofs.SUPERBLOCK_OFFSET)
                .order(block.order());
        superblock
                .putInt(0, Erofs.MAGIC)
                .putInt(8, HAS_CHECKSUM | HAS_MTIME)
                .put(12, (byte) Erofs.BLOCK_BITS)
                .putShort(14, (short) inodes.getFirst().number)
                .putLong(16, inodes.size())
                .putLong(24, date.getEpochSecond())
                .putInt(36, nextBlock())
                .putInt(40, metadataBlock)
                .put(48, Fields.uuid(uuid))
                .putInt(80, ZERO_PADDING | COMPRESSION_SETTINGS)
                .putShort(84, (short) (1 << Erofs.ZSTD))
                // The zstd settings follow: their length, a format of 0, and the window's size counted from 1 KiB.
                .putShort(128, (short) 6)
                .put(131, (byte) (Erofs.PIECE_BITS - 10));
        var checksum = new CRC32C();
        checksum.update(superblock.duplicate());
        // The kernel's crc32c() leaves out the final inversion.
        superblock.putInt(4, ~(int) checksum.getValue());
        return block.array();
    }
}
