package onebit.os.flash;

import java.io.Closeable;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;

/**
 * Holds a disk open with O_EXCL, which Java's own API cannot. Linux grants that only when nothing uses the disk, in any
 * mount namespace, and while it lasts no desktop can mount what is half written.
 */
final class DiskClaim implements Closeable {
    private static final int READ_EXCLUSIVE = 0200 | 02000000;
    private static final long REREAD_PARTITIONS = 0x125f;

    private final int descriptor;

    private DiskClaim(int descriptor) {
        this.descriptor = descriptor;
    }

    static DiskClaim of(Path disk) {
        try (var arena = Arena.ofConfined()) {
            int descriptor = call(
                    "open",
                    List.of(ValueLayout.ADDRESS, ValueLayout.JAVA_INT),
                    arena.allocateFrom(disk.toString()),
                    READ_EXCLUSIVE);
            if (descriptor < 0) {
                throw FlashTarget.refusal(
                        disk,
                        "the kernel says that it is in use",
                        "stop what uses it, such as a container, a VM or a storage pool");
            }
            return new DiskClaim(descriptor);
        }
    }

    /** Has Linux re-read the partition table. That fails, and does no harm, on a device that can have none. */
    @Override
    public void close() {
        call("ioctl", List.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_LONG), descriptor, REREAD_PARTITIONS);
        call("close", List.of(ValueLayout.JAVA_INT), descriptor);
    }

    @SuppressWarnings("restricted")
    private static int call(String function, List<MemoryLayout> parameters, Object... arguments) {
        var linker = Linker.nativeLinker();
        var handle = linker.downcallHandle(
                linker.defaultLookup().findOrThrow(function),
                FunctionDescriptor.of(ValueLayout.JAVA_INT, parameters.toArray(MemoryLayout[]::new)));
        try {
            return (int) handle.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + function, e);
        }
    }
}
