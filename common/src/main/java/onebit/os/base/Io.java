package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.io.input.BoundedInputStream;

/** Stream and channel plumbing that the JDK leaves to its callers. */
public final class Io {
    public static final int BUFFER_SIZE = 256 * 1024;

    // Thousands of small files are copied per build; a new buffer for each would be most of its garbage.
    private static final ThreadLocal<byte[]> BUFFER = ThreadLocal.withInitial(() -> new byte[BUFFER_SIZE]);

    private Io() {}

    /** Copies through this thread's buffer, so neither stream may itself call this method. */
    public static long copy(InputStream in, OutputStream out) throws IOException {
        return IOUtils.copyLarge(in, out, BUFFER.get());
    }

    public static OutputStream buffered(Path file) throws IOException {
        return new BufferedOutputStream(Files.newOutputStream(file), BUFFER_SIZE);
    }

    public static ByteBuffer littleEndian(int size) {
        return littleEndian(new byte[size]);
    }

    public static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Streams {@code length} bytes from {@code offset}. The stream opens a channel of its own. */
    public static InputStream slice(Path file, long offset, long length) throws IOException {
        var channel = FileChannel.open(file).position(offset);
        return BoundedInputStream.builder()
                .setInputStream(Channels.newInputStream(channel))
                .setMaxCount(length)
                .get();
    }

    public static long roundUp(long value, long unit) {
        return Math.ceilDiv(value, unit) * unit;
    }

    /** Deletes a folder with all in it. A folder that is not there is fine. */
    public static void deleteTree(Path folder) throws IOException {
        if (Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
            PathUtils.deleteDirectory(folder);
        }
    }

    /** What a folder holds, by name. A folder that is not there holds nothing. */
    public static List<Path> list(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (var files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    /** A text file that is packed beside a class. */
    public static String resource(Class<?> beside, String name) {
        return Uncheck.get(() -> IOUtils.toString(requireNonNull(beside.getResource(name)), UTF_8));
    }

    /** Makes a file of at least {@code minimumSize} in which runs of zeros take no space. */
    public static void copySparsely(InputStream in, Path to, long minimumSize) throws IOException {
        try (var out = new RandomAccessFile(to.toFile(), "rw")) {
            var chunk = new byte[BUFFER_SIZE];
            var zeros = new byte[chunk.length];
            for (int count; (count = in.readNBytes(chunk, 0, chunk.length)) > 0; ) {
                if (Arrays.equals(chunk, 0, count, zeros, 0, count)) {
                    out.seek(out.getFilePointer() + count);
                } else {
                    out.write(chunk, 0, count);
                }
            }
            out.setLength(Math.max(minimumSize, out.getFilePointer()));
        }
    }

    /** Waits until no other process holds this file's lock, and holds it until the result is closed. */
    public static Closeable lock(Path file) throws IOException {
        var channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            channel.lock();
            return channel;
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }
}
