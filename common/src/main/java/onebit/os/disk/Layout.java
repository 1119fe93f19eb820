package onebit.os.disk;

import java.util.UUID;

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

    /** What models must leave free on the data partition: for an update's root and its patch, and for the journal. */
    public static final long DATA_RESERVE = 1024 * MIB;

    private Layout() {}
}
