package onebit.os.image;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import onebit.os.base.Io;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.format.fat.FatWriter;

/** The partition tables and the ESP's volume for {@link Layout}. */
public final class PartitionTables {
    private static final long READ_ONLY = 1L << 60;

    private PartitionTables() {}

    static Gpt table(ImageIdentity identity, long rootSize) {
        return new Gpt(identity.idOf("disk"), 512, espAndSlotA(identity.version(), rootSize, identity::idOf));
    }

    /** A table for one disk, with ids of its own. Unless {@code whole}, first boot adds the other partitions. */
    public static Gpt forDisk(String version, long rootSize, long diskSize, int sectorSize, boolean whole) {
        var partitions =
                new ArrayList<>(espAndSlotA(version, whole ? Layout.ROOT_SLOT_SIZE : rootSize, _ -> UUID.randomUUID()));
        if (whole) {
            long slotB = Layout.ROOT_OFFSET + Layout.ROOT_SLOT_SIZE;
            long data = slotB + Layout.VERITY_SIZE + Layout.ROOT_SLOT_SIZE;
            partitions.add(new Gpt.Partition(
                    Layout.VERITY_TYPE, UUID.randomUUID(), "_empty", slotB, Layout.VERITY_SIZE, READ_ONLY));
            partitions.add(new Gpt.Partition(
                    Layout.ROOT_TYPE,
                    UUID.randomUUID(),
                    "_empty",
                    slotB + Layout.VERITY_SIZE,
                    Layout.ROOT_SLOT_SIZE,
                    READ_ONLY));
            partitions.add(new Gpt.Partition(
                    Layout.DATA_TYPE,
                    UUID.randomUUID(),
                    "data",
                    data,
                    (diskSize / Layout.MIB - 1) * Layout.MIB - data,
                    0));
        }
        return new Gpt(UUID.randomUUID(), sectorSize, List.copyOf(partitions));
    }

    public static FatWriter.Volume espVolume(UUID id, int sectorSize, Instant date) {
        return new FatWriter.Volume("1BIT-OS", id.hashCode(), Layout.ESP_SIZE, sectorSize, Layout.ESP_OFFSET, date);
    }

    private static List<Gpt.Partition> espAndSlotA(String version, long rootSize, Function<String, UUID> ids) {
        return List.of(
                new Gpt.Partition(Layout.ESP_TYPE, ids.apply("esp"), "esp", Layout.ESP_OFFSET, Layout.ESP_SIZE, 0),
                new Gpt.Partition(
                        Layout.VERITY_TYPE,
                        ids.apply("verity"),
                        "verity_" + version,
                        Layout.VERITY_OFFSET,
                        Layout.VERITY_SIZE,
                        READ_ONLY),
                new Gpt.Partition(
                        Layout.ROOT_TYPE,
                        ids.apply("root"),
                        "root_" + version,
                        Layout.ROOT_OFFSET,
                        rootSize,
                        READ_ONLY));
    }

    static long imageSize(long rootSize) {
        return Io.roundUp(Layout.ROOT_OFFSET + rootSize, Layout.MIB) + Layout.MIB;
    }
}
