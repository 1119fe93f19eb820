package onebit.os.tree;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.TreeMap;
import onebit.os.base.Sha256;

/** A tree's listing as bytes, for the cache. Contents are named by hash; the caller keeps them. */
public final class TreeFile {
    private TreeFile() {}

    /** Looks up a content by its size and hash. */
    public interface Contents {
        Content get(long size, Sha256 sha256);
    }

    public static void write(Tree tree, DataOutput out) throws IOException {
        out.writeInt(tree.nodes().size());
        for (var entry : tree.nodes().entrySet()) {
            out.writeUTF(entry.getKey());
            writeMeta(entry.getValue().meta(), out);
            switch (entry.getValue()) {
                case Node.Folder _ -> out.writeByte('d');
                case Node.File file -> {
                    out.writeByte('f');
                    out.writeLong(file.content().size());
                    out.writeUTF(file.content().sha256().hex());
                    out.writeUTF(file.linkGroup());
                }
                case Node.Symlink link -> {
                    out.writeByte('l');
                    out.writeUTF(link.target());
                }
                case Node.Special special -> {
                    out.writeByte('s');
                    out.writeInt(special.type());
                    out.writeInt(special.major());
                    out.writeInt(special.minor());
                }
            }
        }
    }

    public static Tree read(DataInput in, Contents contents) throws IOException {
        var tree = Tree.builder();
        for (int left = in.readInt(); left > 0; left--) {
            var path = in.readUTF();
            var meta = readMeta(in);
            tree.put(
                    path,
                    switch (in.readByte()) {
                        case 'd' -> new Node.Folder(meta);
                        case 'f' ->
                            new Node.File(meta, contents.get(in.readLong(), new Sha256(in.readUTF())), in.readUTF());
                        case 'l' -> new Node.Symlink(meta, in.readUTF());
                        default -> new Node.Special(meta, in.readInt(), in.readInt(), in.readInt());
                    });
        }
        return tree.build();
    }

    private static void writeMeta(Meta meta, DataOutput out) throws IOException {
        out.writeShort(meta.mode());
        out.writeInt(meta.uid());
        out.writeInt(meta.gid());
        out.writeShort(meta.xattrs().size());
        for (var xattr : meta.xattrs().entrySet()) {
            out.writeUTF(xattr.getKey());
            out.writeUTF(xattr.getValue());
        }
    }

    private static Meta readMeta(DataInput in) throws IOException {
        var meta = Meta.of(in.readShort(), in.readInt(), in.readInt());
        var xattrs = new TreeMap<String, String>();
        for (int left = in.readShort(); left > 0; left--) {
            xattrs.put(in.readUTF(), in.readUTF());
        }
        return xattrs.isEmpty() ? meta : meta.withXattrs(xattrs);
    }
}
