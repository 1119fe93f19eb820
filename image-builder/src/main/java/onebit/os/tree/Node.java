package onebit.os.tree;

/** One entry of a {@link Tree}. */
public sealed interface Node {
    int PIPE = 0010000;
    int CHARACTER_DEVICE = 0020000;
    int FOLDER = 0040000;
    int BLOCK_DEVICE = 0060000;
    int FILE = 0100000;
    int SYMLINK = 0120000;

    Meta meta();

    record Folder(Meta meta) implements Node {}

    /** Files with the same non-empty {@code linkGroup} are hard links to one inode. */
    record File(Meta meta, Content content, String linkGroup) implements Node {
        public File(Meta meta, Content content) {
            this(meta, content, "");
        }
    }

    record Symlink(Meta meta, String target) implements Node {}

    /** A device node or a named pipe. */
    record Special(Meta meta, int type, int major, int minor) implements Node {}

    /** The S_IFMT bits of its mode. */
    default int type() {
        return switch (this) {
            case Folder _ -> FOLDER;
            case File _ -> FILE;
            case Symlink _ -> SYMLINK;
            case Special special -> special.type();
        };
    }

    default Node withMeta(Meta meta) {
        return switch (this) {
            case Folder _ -> new Folder(meta);
            case File file -> new File(meta, file.content(), file.linkGroup());
            case Symlink link -> new Symlink(meta, link.target());
            case Special special -> new Special(meta, special.type(), special.major(), special.minor());
        };
    }
}
