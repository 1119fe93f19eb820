package onebit.os.format;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import onebit.os.base.Io;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.lang3.StringUtils;
import org.tukaani.xz.ArrayCache;
import org.tukaani.xz.BasicArrayCache;

/** Compressed streams, told apart by their file names as dpkg, apt and kmod do. */
public final class Compression {
    private static final int MAX_DICTIONARY_KIB = 256 * 1024;
    private static final Map<String, String> FORMATS = Map.of(
            "xz", CompressorStreamFactory.XZ,
            "gz", CompressorStreamFactory.GZIP,
            "zst", CompressorStreamFactory.ZSTANDARD,
            "bz2", CompressorStreamFactory.BZIP2);

    static {
        // Without this cache each stream, however short, would allocate and clear a dictionary of 8 MiB.
        ArrayCache.setDefaultCache(BasicArrayCache.getInstance());
    }

    private Compression() {}

    /** A new gzip file, with no name or date in its header. */
    public static OutputStream newGzip(Path file) throws IOException {
        return new GZIPOutputStream(Io.buffered(file), Io.BUFFER_SIZE);
    }

    /** The plain bytes. A name with no known ending is taken as not compressed. */
    public static InputStream open(String fileName, InputStream in) throws IOException {
        var buffered = new BufferedInputStream(in, 64 * 1024);
        var format = FORMATS.get(StringUtils.substringAfterLast(fileName, "."));
        return format == null
                ? buffered
                : new CompressorStreamFactory(true, MAX_DICTIONARY_KIB).createCompressorInputStream(format, buffered);
    }
}
