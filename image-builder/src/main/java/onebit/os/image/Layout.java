package onebit.os.image;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import onebit.os.base.Io;
import onebit.os.format.Gpt;
import onebit.os.format.fat.FatWriter;

/** The disk's layout, as docs/disk-format.md gives it. Boxes in the field rely on every figure here. */
public final class Layout {
    public static final UUID ESP_TYPE = UUID.fromString("c12a7328-f81f-11d2-ba4b-00a0c93ec93b");
    public static final UUID VERITY_TYPE = UUID.fromString("2c7357ed-ebd2-46d9-aec1-23d437ec2bf5");
    public static final UUID ROOT_TYPE = UUID.fromString("4f68bce3-e8cd-4db1-96e7-fbcaf984b709");
    public static final UUID DATA_TYPE = UUID.fromString("4d21b016-b534-45c2-a9fb-5c16e091fd2d");

    public static final long MIB = 1 << 20;
    public static final long ESP_OFFSET = MIB;
    public static final long ESP_SIZE = 512 * MIB;
    public static final long VERITY_OFFSET = ESP_OFFSET + ESP_SIZE;
    public static final long VERITY_SIZE = 64 * MIB;
    public static final long ROOT_OFFSET = VERITY_OFFSET + VERITY_SIZE;
    public static final long ROOT_SLOT_SIZE = 4096 * MIB;

    /** Both slots, 1 GiB of data and the second partition table. */
    public static final long MINIMUM_DISK_SIZE = VERITY_OFFSET + 2 * (VERITY_SIZE + ROOT_SLOT_SIZE) + 1025 * MIB;

    private static final long READ_ONLY = 1L << 60;

    private Layout() {}

    static Gpt table(Identity identity, long rootSize) {
        return new Gpt(identity.idOf("disk"), 512, espAndSlotA(identity.version(), rootSize, identity::idOf));
    }

    /** A table for one disk, with ids of its own. Unless {@code whole}, first boot adds the other partitions. */
    public static Gpt forDisk(String version, long rootSize, long diskSize, int sectorSize, boolean whole) {
        var partitions =
                new ArrayList<>(espAndSlotA(version, whole ? ROOT_SLOT_SIZE : rootSize, _ -> UUID.randomUUID()));
        if (whole) {
            long slotB = ROOT_OFFSET + ROOT_SLOT_SIZE;
            long data = slotB + VERITY_SIZE + ROOT_SLOT_SIZE;
            partitions.add(new Gpt.Partition(VERITY_TYPE, UUID.randomUUID(), "_empty", slotB, VERITY_SIZE, READ_ONLY));
            partitions.add(new Gpt.Partition(
                    ROOT_TYPE, UUID.randomUUID(), "_empty", slotB + VERITY_SIZE, ROOT_SLOT_SIZE, READ_ONLY));
            partitions.add(new Gpt.Partition(
                    DATA_TYPE, UUID.randomUUID(), "data", data, (diskSize / MIB - 1) * MIB - data, 0));
        }
        return new Gpt(UUID.randomUUID(), sectorSize, List.copyOf(partitions));
    }

    public static FatWriter.Volume espVolume(UUID id, int sectorSize, Instant date) {
        return new FatWriter.Volume("1BIT-OS", id.hashCode(), ESP_SIZE, sectorSize, ESP_OFFSET, date);
    }

    private static List<Gpt.Partition> espAndSlotA(String version, long rootSize, Function<String, UUID> ids) {
        return List.of(
                new Gpt.Partition(ESP_TYPE, ids.apply("esp"), "esp", ESP_OFFSET, ESP_SIZE, 0),
                new Gpt.Partition(
                        VERITY_TYPE, ids.apply("verity"), "verity_" + version, VERITY_OFFSET, VERITY_SIZE, READ_ONLY),
                new Gpt.Partition(ROOT_TYPE, ids.apply("root"), "root_" + version, ROOT_OFFSET, rootSize, READ_ONLY));
    }

    static long imageSize(long rootSize) {
        return Io.roundUp(ROOT_OFFSET + rootSize, MIB) + MIB;
    }
}
