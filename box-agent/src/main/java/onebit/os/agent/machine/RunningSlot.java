package onebit.os.agent.machine;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import onebit.os.base.Io;

/** The running version's parts, byte for byte as its release has them. A part is one of {@link ReleaseName#PARTS}. */
public record RunningSlot(Machine machine, PartitionTables tables) {
    // Through dm-verity, which checks every block on the way.
    private static final String ROOT = "/dev/dm-0";
    private static final int BLOCK = 4096;
    private static final int HASHES_IN_A_BLOCK = 128;

    public long size(String part) throws IOException {
        if (part.equals("verity")) {
            // The superblock, and the levels of the tree.
            long total = 1;
            for (long blocks = size("root") / BLOCK; blocks > 1; total += blocks) {
                blocks = Math.ceilDiv(blocks, HASHES_IN_A_BLOCK);
            }
            return total * BLOCK;
        }
        // Unlike Files.size, this knows a block device's size.
        try (var channel = FileChannel.open(path(part))) {
            return channel.size();
        }
    }

    public InputStream open(String part) throws IOException {
        return Io.slice(path(part), 0, size(part));
    }

    /** Where a part starts, without dm-verity's checks. It is for a caller that checks what it makes of the bytes. */
    public Path unverified(String part) throws IOException {
        var image = machine.image();
        if (part.equals("efi")) {
            return machine.path("/efi/EFI/Linux/%s_%s.efi".formatted(image.name(), image.version()));
        }
        var disk = PartitionTables.bootDisk(machine);
        var slot = tables.slotOf(disk, image.version());
        return machine.path(tables.device(disk, part.equals("root") ? slot.root : slot.verity));
    }

    private Path path(String part) throws IOException {
        return part.equals("root") ? machine.path(ROOT) : unverified(part);
    }
}
