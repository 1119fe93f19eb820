package onebit.os.format.erofs;

import java.util.List;

/** The on-disk constants of EROFS, as far as we use it. The kernel's fs/erofs/erofs_fs.h defines them. */
final class Erofs {
    static final int BLOCK_BITS = 12;
    static final int BLOCK = 1 << BLOCK_BITS;
    static final int SUPERBLOCK_OFFSET = 1024;
    static final int MAGIC = 0xE0F5E1E2;

    /** An inode's number is its offset in the metadata area, in this unit. */
    static final int SLOT = 32;

    static final int INODE_SIZE = 64;
    static final int DIRENT_SIZE = 12;
    static final int XATTR_HEADER_SIZE = 12;
    static final int MAP_HEADER_SIZE = 16;
    static final int INDEX_SIZE = 8;

    static final int LAYOUT_PLAIN = 0;
    static final int LAYOUT_COMPRESSED = 1;
    static final int LAYOUT_INLINE = 2;

    static final int INDEX_PLAIN = 0;
    static final int INDEX_HEAD = 1;
    static final int INDEX_CONTINUES = 2;
    /** On the index entry after a head: the low bits count the extent's compressed blocks. */
    static final int INDEX_BLOCK_COUNT = 1 << 11;

    static final int ZSTD = 3;

    /** Files are compressed in pieces of this size, which come to about 64 KiB on the disk. */
    static final int PIECE_BITS = 18;

    static final int PIECE = 1 << PIECE_BITS;

    /** An attribute's name is stored as its prefix's position here, and the rest. */
    static final List<String> XATTR_PREFIXES = List.of(
            "", "user.", "system.posix_acl_access", "system.posix_acl_default", "trusted.", "lustre.", "security.");

    private Erofs() {}

    static int blocks(long bytes) {
        return Math.toIntExact(Math.ceilDiv(bytes, BLOCK));
    }
}
