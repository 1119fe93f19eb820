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

    /** Empty on a file system that has no such access. */
    public static Optional<FileChannel> open(Path file) {
        try {
            return ALIGNMENT % Files.getFileStore(file).getBlockSize() == 0
                    ? Optional.of(FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, option()))
                    : Optional.empty();
        } catch (IOException | UnsupportedOperationException _) {
            return Optional.empty();
        }
    }

    public static ByteBuffer buffer(int size) {
        return ByteBuffer.allocateDirect(size + ALIGNMENT)
                .alignedSlice(ALIGNMENT)
                .slice(0, size);
    }

    // By name, since javac has a warning for this class that nothing can turn off.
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
