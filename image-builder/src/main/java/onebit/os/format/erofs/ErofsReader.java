package onebit.os.format.erofs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Region;
import onebit.os.base.Sha256;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IOFunction;

/** Reads the file systems that {@link ErofsWriter} makes. It is not a reader for all of EROFS. */
public final class ErofsReader {
    private static final int MAX_BYTES_IN_MEMORY = 64 << 20;
    private static final String FORMAT = "root file system";

    private final Region disk;
    private final long metadataOffset;
    private final long rootNumber;
    private final long size;

    private record Stat(
            long offset, int layout, int xattrSize, int mode, long size, int field, int uid, int gid, int links) {
        int type() {
            return mode & ~07777;
        }

        long tailOffset() {
            return offset + Erofs.INODE_SIZE + xattrSize;
        }
    }

    public ErofsReader(Region disk) throws IOException {
        var superblock = Malformed.guard(FORMAT, () -> disk.read(Erofs.SUPERBLOCK_OFFSET, 128));
        Malformed.unless(superblock.getInt(0) == Erofs.MAGIC, "the root partition holds no EROFS");
        this.disk = disk;
        this.rootNumber = Fields.u16(superblock, 14);
        this.size = Fields.u32(superblock, 36) * Erofs.BLOCK;
        this.metadataOffset = Fields.u32(superblock, 40) * Erofs.BLOCK;
    }

    public long size() {
        return size;
    }

    /** One small regular file, by a path without symlinks. */
    public Optional<byte[]> read(String path) throws IOException {
        return Malformed.guard(FORMAT, () -> {
            var stat = stat(rootNumber);
            for (var name : TreePath.names(path)) {
                var number = stat.type() == Node.FOLDER ? list(stat).get(name) : null;
                if (number == null) {
                    return Optional.<byte[]>empty();
                }
                stat = stat(number);
            }
            return stat.type() == Node.FILE ? Optional.of(bytes(stat)) : Optional.<byte[]>empty();
        });
    }

    /** The whole tree, every file hashed. Its contents can be read while the disk stays open. */
    public Tree readTree() throws IOException {
        return readTree(stat -> Sha256.of(open(stat)));
    }

    /**
     * Like {@link #readTree()} but several times faster, since it hashes each file's blocks without decompressing them.
     * Files with the same hash are equal. Files with different hashes may be equal too, if two versions of zstd
     * compressed them.
     */
    public Tree readTreeAsStored() throws IOException {
        return readTree(stat -> {
            var digest = Sha256.newDigest();
            digest.update(Io.littleEndian(Long.BYTES).putLong(stat.size()).array());
            for (long start = 0; start < stat.size(); start += Erofs.PIECE) {
                digest.update(storedPiece(stat, start, (int) Math.min(Erofs.PIECE, stat.size() - start)));
            }
            return Sha256.finish(digest);
        });
    }

    private Tree readTree(IOFunction<Stat, Sha256> hasher) throws IOException {
        return Malformed.guard(FORMAT, () -> {
            var tree = Tree.builder();
            var firstPaths = new HashMap<Long, String>();
            var pending = new TreeMap<>(Map.of(TreePath.ROOT, rootNumber));
            while (!pending.isEmpty()) {
                var next = pending.pollFirstEntry();
                var path = next.getKey();
                var stat = stat(next.getValue());
                var firstPath = firstPaths.computeIfAbsent(next.getValue(), _ -> path);
                tree.put(path, node(stat, firstPath, hasher));
                if (stat.type() == Node.FOLDER) {
                    Malformed.unless(firstPath.equals(path), "the folder %s is in the root twice".formatted(firstPath));
                    list(stat).forEach((name, number) -> pending.put(TreePath.of(path + "/" + name), number));
                }
            }
            return tree.build();
        });
    }

    private Node node(Stat stat, String firstPath, IOFunction<Stat, Sha256> hasher) throws IOException {
        var meta = Meta.of(stat.mode() & 07777, stat.uid(), stat.gid()).withXattrs(xattrs(stat));
        int device = stat.field();
        return switch (stat.type()) {
            case Node.FOLDER -> new Node.Folder(meta);
            case Node.SYMLINK -> new Node.Symlink(meta, new String(bytes(stat), UTF_8));
            case Node.FILE ->
                new Node.File(
                        meta,
                        new Content(stat.size(), hasher.apply(stat), () -> open(stat)),
                        stat.links() > 1 ? firstPath : "");
            default ->
                new Node.Special(meta, stat.type(), (device >> 8) & 0xfff, (device & 0xff) | ((device >>> 12) & ~0xff));
        };
    }

    private Stat stat(long number) throws IOException {
        long offset = metadataOffset + number * Erofs.SLOT;
        var inode = disk.read(offset, Erofs.INODE_SIZE);
        int format = Fields.u16(inode, 0);
        Malformed.unless(
                (format & 1) == 1 && format >> 1 <= Erofs.LAYOUT_INLINE, "the root was not written by 1bit-os");
        int xattrWords = Fields.u16(inode, 2);
        return new Stat(
                offset,
                format >> 1,
                xattrWords == 0 ? 0 : Erofs.XATTR_HEADER_SIZE + 4 * (xattrWords - 1),
                Fields.u16(inode, 4),
                inode.getLong(8),
                inode.getInt(16),
                inode.getInt(24),
                inode.getInt(28),
                inode.getInt(44));
    }

    private SortedMap<String, String> xattrs(Stat stat) throws IOException {
        var area = disk.read(stat.offset() + Erofs.INODE_SIZE, stat.xattrSize());
        var xattrs = new TreeMap<String, String>();
        for (int at = Erofs.XATTR_HEADER_SIZE; at < area.limit(); ) {
            int nameLength = Fields.u8(area, at);
            int valueLength = Fields.u16(area, at + 2);
            xattrs.put(
                    Erofs.XATTR_PREFIXES.get(Fields.u8(area, at + 1)) + Fields.text(area, at + 4, nameLength, UTF_8),
                    HexFormat.of().formatHex(Fields.bytes(area, at + 4 + nameLength, valueLength)));
            at += (int) Io.roundUp(4L + nameLength + valueLength, 4);
        }
        return xattrs;
    }

    private Map<String, Long> list(Stat folder) throws IOException {
        var all = Io.littleEndian(bytes(folder));
        var entries = new HashMap<String, Long>();
        for (int start = 0; start < all.limit(); start += Erofs.BLOCK) {
            var block =
                    all.slice(start, Math.min(Erofs.BLOCK, all.limit() - start)).order(all.order());
            int namesStart = Fields.u16(block, 8);
            for (int at = 0; at < namesStart; at += Erofs.DIRENT_SIZE) {
                int from = Fields.u16(block, at + 8);
                int to = at + Erofs.DIRENT_SIZE < namesStart
                        ? Fields.u16(block, at + Erofs.DIRENT_SIZE + 8)
                        : block.limit();
                var name = Fields.text(block, from, to - from, UTF_8);
                Malformed.unless(!name.isEmpty() && !name.contains("/"), "a folder in the root is damaged");
                entries.put(name, block.getLong(at));
            }
        }
        entries.keySet().removeAll(Set.of(".", ".."));
        return entries;
    }

    private byte[] bytes(Stat stat) throws IOException {
        Malformed.unless(stat.size() <= MAX_BYTES_IN_MEMORY, "an inode in the root claims an impossible size");
        return open(stat).readAllBytes();
    }

    private InputStream open(Stat stat) {
        return new InputStream() {
            private long next;
            private InputStream piece = nullInputStream();

            @Override
            public int read() throws IOException {
                var one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                if (piece.available() == 0 && next < stat.size()) {
                    piece = new ByteArrayInputStream(
                            readPiece(stat, next, (int) Math.min(Erofs.PIECE, stat.size() - next)));
                    next += Erofs.PIECE;
                }
                return piece.read(bytes, from, length);
            }
        };
    }

    /** Shorter than {@code length} exactly when it is compressed. */
    private byte[] storedPiece(Stat stat, long start, int length) throws IOException {
        if (stat.layout() != Erofs.LAYOUT_COMPRESSED) {
            long data = stat.layout() == Erofs.LAYOUT_INLINE
                    ? stat.tailOffset()
                    : Integer.toUnsignedLong(stat.field()) * Erofs.BLOCK;
            return disk.readBytes(data + start, length);
        }
        long indexOffset = Io.roundUp(stat.tailOffset(), Erofs.INDEX_SIZE) + Erofs.MAP_HEADER_SIZE;
        var index = disk.read(
                indexOffset + start / Erofs.BLOCK * Erofs.INDEX_SIZE, Erofs.blocks(length) * Erofs.INDEX_SIZE);
        long data = Fields.u32(index, 4) * Erofs.BLOCK;
        if (Fields.u16(index, 0) == Erofs.INDEX_PLAIN) {
            return disk.readBytes(data, length);
        }
        int blocks =
                Fields.u16(index, 8) == Erofs.INDEX_CONTINUES ? Fields.u16(index, 12) % Erofs.INDEX_BLOCK_COUNT : 1;
        Malformed.unless(blocks < Erofs.blocks(length), "a file in the root is damaged");
        return disk.readBytes(data, blocks * Erofs.BLOCK);
    }

    private byte[] readPiece(Stat stat, long start, int length) throws IOException {
        var packed = storedPiece(stat, start, length);
        if (packed.length == length) {
            return packed;
        }
        int padding = 0;
        while (packed[padding] == 0) {
            padding++;
        }
        try {
            var plain = Zstd.decompress(Arrays.copyOfRange(packed, padding, packed.length), length);
            Malformed.unless(plain.length == length, "a file in the root is cut short");
            return plain;
        } catch (ZstdException e) {
            throw new Malformed("a file in the root is damaged: " + e.getMessage());
        }
    }
}
