package onebit.os.format.erofs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HexFormat;
import java.util.SortedMap;
import onebit.os.base.Io;
import onebit.os.tree.Node;

/** One inode while the image is laid out: first it gets its data, then its number. */
final class Inode {
    final Node node;
    int links;
    int number;
    InodeData data = InodeData.plain(0, 0);

    private final byte[] xattrs;

    Inode(Node node) {
        this.node = node;
        this.xattrs = encode(node.meta().xattrs());
    }

    /** Inline data must share its inode's block. */
    boolean canInline(long bytes) {
        return Erofs.INODE_SIZE + xattrs.length + bytes <= Erofs.BLOCK;
    }

    int sizeOnDisk() {
        return tailOffset() + data.tail().length;
    }

    /** The type as a directory entry gives it. */
    byte entryType() {
        return switch (node.type()) {
            case Node.FILE -> 1;
            case Node.FOLDER -> 2;
            case Node.CHARACTER_DEVICE -> 3;
            case Node.BLOCK_DEVICE -> 4;
            case Node.PIPE -> 5;
            default -> 7;
        };
    }

    /** Always the extended form: it has room for any size and owner. */
    void writeTo(ByteBuffer metadata, Instant date) {
        int start = number * Erofs.SLOT;
        metadata.position(start)
                .putShort((short) (1 | (data.layout() << 1)))
                .putShort((short) (xattrs.length == 0 ? 0 : (xattrs.length - Erofs.XATTR_HEADER_SIZE) / 4 + 1))
                .putShort((short) (node.type() | node.meta().mode()))
                .putShort((short) 0)
                .putLong(data.size())
                .putInt(data.field())
                .putInt(number)
                .putInt(node.meta().uid())
                .putInt(node.meta().gid())
                .putLong(date.getEpochSecond())
                .putInt(0)
                .putInt(links)
                .put(start + Erofs.INODE_SIZE, xattrs)
                .put(start + tailOffset(), data.tail());
    }

    private int tailOffset() {
        int end = Erofs.INODE_SIZE + xattrs.length;
        return data.layout() == Erofs.LAYOUT_COMPRESSED ? (int) Io.roundUp(end, Erofs.INDEX_SIZE) : end;
    }

    private static byte[] encode(SortedMap<String, String> xattrs) {
        var out = new ByteArrayOutputStream();
        if (!xattrs.isEmpty()) {
            out.writeBytes(new byte[Erofs.XATTR_HEADER_SIZE]);
        }
        xattrs.forEach((name, hex) -> {
            var prefix = Erofs.XATTR_PREFIXES.stream()
                    .filter(name::startsWith)
                    .toList()
                    .getLast();
            var rest = name.substring(prefix.length()).getBytes(UTF_8);
            var value = HexFormat.of().parseHex(hex);
            out.writeBytes(Io.littleEndian((int) Io.roundUp(4L + rest.length + value.length, 4))
                    .put((byte) rest.length)
                    .put((byte) Erofs.XATTR_PREFIXES.indexOf(prefix))
                    .putShort((short) value.length)
                    .put(rest)
                    .put(value)
                    .array());
        });
        return out.toByteArray();
    }
}
