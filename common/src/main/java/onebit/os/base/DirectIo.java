package onebit.os.base;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;

/** Reading and writing past the page cache. Buffers, offsets and lengths must be multiples of {@link #ALIGNMENT}. */
public final class DirectIo {
    public static final int ALIGNMENT = 4096;

    private DirectIo() {}

    /** The exception gives the system's reason. */
    public static FileChannel open(Path file) throws IOException {
        try {
            long blockSize = Files.getFileStore(file).getBlockSize();
            if (ALIGNMENT % blockSize != 0) {
                throw new IOException("its file system has blocks of %d bytes".formatted(blockSize));
            }
            return FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, option());
        } catch (UnsupportedOperationException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** Empty if direct I/O is unavailable. For callers that use it only for speed. */
    public static Optional<FileChannel> openIfAble(Path file) {
        try {
            return Optional.of(open(file));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    public static ByteBuffer buffer(int size) {
        return ByteBuffer.allocateDirect(size + ALIGNMENT)
                .alignedSlice(ALIGNMENT)
                .slice(0, size);
    }

    // Uses reflection, since javac's warning about this class cannot be suppressed.
    private static OpenOption option() {
        try {
            return (OpenOption) Class.forName("com.sun.nio.file.ExtendedOpenOption")
                    .getField("DIRECT")
                    .get(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this Java lacks the module jdk.unsupported", e);
        }
    }
}
