package onebit.os.flash;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.disk.BlockDevice;
import onebit.os.disk.Layout;
import onebit.os.tree.Node;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A disk or file that has passed every check. Only such a one can be written. */
public final class FlashTarget {
    /** The size of a new image file. The file is sparse, so only what is written takes up space. */
    private static final long NEW_FILE_SIZE = 16L << 30;

    private static final int FILE_TYPE = 0170000;

    private final Path path;
    private final long size;
    private final int sectorSize;
    private final @Nullable BlockDevice disk;
    private final boolean empty;

    private FlashTarget(Path path, long size, int sectorSize, @Nullable BlockDevice disk, boolean empty) {
        this.path = path;
        this.size = size;
        this.sectorSize = sectorSize;
        this.disk = disk;
        this.empty = empty;
    }

    /** {@code fileSectorSize} is for a file, which has no sectors of its own. */
    public static FlashTarget checked(Path named, long neededSize, int fileSectorSize) throws IOException {
        var target = Files.exists(named)
                ? existing(named.toRealPath(), neededSize, fileSectorSize)
                : newFile(named, neededSize, fileSectorSize);
        if (target.size < neededSize) {
            throw refusal(
                    named,
                    "it holds %s, and %s are needed".formatted(Text.size(target.size), Text.size(neededSize)),
                    "use a larger disk");
        }
        if (target.sectorSize != 512 && target.sectorSize != 4096) {
            throw refusal(
                    named,
                    "its sectors have %d bytes".formatted(target.sectorSize),
                    "use a disk with sectors of 512 or 4096 bytes");
        }
        if (Files.exists(named) && !Files.isWritable(named)) {
            throw refusal(named, "permission denied", "run the command with sudo");
        }
        return target;
    }

    private static FlashTarget existing(Path path, long neededSize, int fileSectorSize) throws IOException {
        if (Files.isRegularFile(path)) {
            requireNoLoopDevice(path);
            long size = Files.size(path);
            return size == 0
                    ? newFile(path, neededSize, fileSectorSize)
                    : new FlashTarget(path, size, fileSectorSize, null, false);
        }
        if (((int) Files.getAttribute(path, "unix:mode") & FILE_TYPE) != Node.BLOCK_DEVICE) {
            throw refusal(path, "it is neither a disk nor a file", "`1bit-os flash` alone lists the disks");
        }
        var disk = BlockDevice.onHost(path.toString()).getFirst();
        if (disk.kind().equals("part")) {
            throw refusal(path, "it is a partition", "name the whole disk");
        }
        if (disk.use().isPresent()) {
            throw refusal(
                    path,
                    disk.use().orElseThrow(),
                    "check that this is the right disk, and if so unmount or release it");
        }
        if (disk.readOnly()) {
            throw refusal(path, "it is read-only", "check its lock switch");
        }
        return new FlashTarget(path, disk.size(), disk.sectorSize(), disk, false);
    }

    private static FlashTarget newFile(Path path, long neededSize, int sectorSize) throws IOException {
        var folder = requireNonNull(path.toAbsolutePath().normalize().getParent());
        if (folder.startsWith("/dev") && !folder.startsWith("/dev/shm")) {
            throw refusal(path, "there is no such device", "`1bit-os flash` alone lists the disks");
        }
        if (!Files.isDirectory(folder)) {
            throw refusal(path, "there is no folder " + folder, "check the path");
        }
        return new FlashTarget(path, neededSize - Layout.MINIMUM_DISK_SIZE + NEW_FILE_SIZE, sectorSize, null, true);
    }

    private static void requireNoLoopDevice(Path file) throws IOException {
        try (var loops = Files.newDirectoryStream(Path.of("/sys/block"), "loop*")) {
            for (var loop : loops) {
                var backing = loop.resolve("loop/backing_file");
                if (Files.exists(backing) && Files.readAllLines(backing).contains(file.toString())) {
                    throw refusal(file, "it is in use as /dev/" + loop.getFileName(), "detach that loop device");
                }
            }
        } catch (NoSuchFileException _) {
            // Without /sys there are no loop devices to see.
        }
    }

    static BadInput refusal(Path path, String why, String fix) {
        return BlockDevice.refusal(path.toString(), why, fix);
    }

    /** Throws if {@code now}, a fresh check of the same path, shows a different disk. */
    public void requireUnchanged(FlashTarget now) {
        if (!path.equals(now.path) || size != now.size || empty != now.empty || !Objects.equals(disk, now.disk)) {
            throw refusal(path, "it is no longer the disk that it was when the command began", "run the command again");
        }
    }

    public Path path() {
        return path;
    }

    /** Whole sectors only. */
    long size() {
        return size / sectorSize * sectorSize;
    }

    int sectorSize() {
        return sectorSize;
    }

    boolean isDisk() {
        return disk != null;
    }

    /** Whether there is nothing on it to lose. */
    public boolean isEmpty() {
        return empty;
    }

    public String description() {
        return disk == null
                ? "%s, a file of %s".formatted(path, Text.size(size))
                : "%s, %s, %s%s, which holds %s"
                        .formatted(
                                path,
                                StringUtils.defaultIfEmpty(disk.model(), disk.kind()),
                                Text.size(size),
                                disk.removable() ? "" : ", NOT removable",
                                disk.contents());
    }
}
