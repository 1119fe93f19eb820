package onebit.os.format.erofs;

import java.util.Locale;

/** How hard the root's files are compressed. */
public enum CompressionLevel {
    FAST(3),
    /** For releases, which are built once and downloaded by every box. */
    BEST(17);

    final int zstd;

    CompressionLevel(int zstd) {
        this.zstd = zstd;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
