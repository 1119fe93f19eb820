package onebit.os.format;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Region;

/** A GUID partition table. Offsets and sizes are in bytes. */
public record Gpt(UUID diskId, int sectorSize, List<Partition> partitions) {
    public static final int MAX_LABEL_LENGTH = 36;

    private static final long SIGNATURE = 0x5452415020494645L;
    private static final int HEADER_SIZE = 92;
    private static final int ENTRIES = 128;
    private static final int ENTRY_SIZE = 128;
    private static final int MAX_TABLE_SIZE = 1 << 20;

    public record Partition(UUID type, UUID id, String label, long offset, long size, long attributes) {
        public long end() {
            return offset + size;
        }
    }

    /** Writes the protective MBR and both tables, the primary one last. */
    public void write(Region disk, long diskSize) throws IOException {
        var entries = entries();
        long last = diskSize / sectorSize - 1;
        long backupEntries = last - entries.length / sectorSize;
        disk.write(backupEntries * sectorSize, entries);
        disk.write(last * sectorSize, header(last, 1, backupEntries, backupEntries - 1, entries));
        disk.write(2L * sectorSize, entries);
        disk.write(sectorSize, header(1, last, 2, backupEntries - 1, entries));
        disk.write(0, protectiveMbr(last));
    }

    /** Reads the primary table, on a disk of 512- or 4096-byte sectors. */
    public static Gpt read(Region disk) throws IOException {
        return Malformed.guard("partition table", () -> {
            for (int sectorSize : new int[] {512, 4096}) {
                if (disk.channel().size() >= 2L * sectorSize
                        && disk.read(sectorSize, Long.BYTES).getLong() == SIGNATURE) {
                    return read(disk, sectorSize);
                }
            }
            throw new Malformed("it has no GPT partition table");
        });
    }

    private static Gpt read(Region disk, int sectorSize) throws IOException {
        var header = disk.read(sectorSize, sectorSize);
        int expected = header.getInt(16);
        Malformed.unless(
                crc(Fields.bytes(header.putInt(16, 0), 0, header.getInt(12))) == expected, "its GPT header is damaged");
        int entrySize = header.getInt(84);
        long tableSize = Fields.u32(header, 80) * entrySize;
        Malformed.unless(entrySize >= ENTRY_SIZE && tableSize <= MAX_TABLE_SIZE, "its GPT claims an impossible size");
        var entries = disk.read(Math.multiplyExact(header.getLong(72), sectorSize), (int) tableSize);
        Malformed.unless(crc(entries.array()) == header.getInt(88), "its GPT entries are damaged");
        var partitions = new ArrayList<Partition>();
        for (int at = 0; at < tableSize; at += entrySize) {
            var type = guid(entries, at);
            long first = entries.getLong(at + 32);
            if (!type.equals(new UUID(0, 0))) {
                partitions.add(new Partition(
                        type,
                        guid(entries, at + 16),
                        Fields.text(entries, at + 56, 2 * MAX_LABEL_LENGTH, UTF_16LE),
                        first * sectorSize,
                        (entries.getLong(at + 40) - first + 1) * sectorSize,
                        entries.getLong(at + 48)));
            }
        }
        return new Gpt(guid(header, 56), sectorSize, List.copyOf(partitions));
    }

    private byte[] entries() {
        var entries = Io.littleEndian(ENTRIES * ENTRY_SIZE);
        for (var partition : partitions) {
            entries.put(guid(partition.type()))
                    .put(guid(partition.id()))
                    .putLong(partition.offset() / sectorSize)
                    .putLong(partition.end() / sectorSize - 1)
                    .putLong(partition.attributes())
                    .put(Arrays.copyOf(partition.label().getBytes(UTF_16LE), 2 * MAX_LABEL_LENGTH));
        }
        return entries.array();
    }

    private byte[] header(long own, long other, long entriesSector, long lastUsable, byte[] entries) {
        var header = Io.littleEndian(sectorSize)
                .putLong(SIGNATURE)
                .putInt(0x10000)
                .putInt(HEADER_SIZE)
                .putLong(0)
                .putLong(own)
                .putLong(other)
                .putLong(2L + entries.length / sectorSize)
                .putLong(lastUsable)
                .put(guid(diskId))
                .putLong(entriesSector)
                .putInt(ENTRIES)
                .putInt(ENTRY_SIZE)
                .putInt(crc(entries));
        return header.putInt(16, crc(Fields.bytes(header, 0, HEADER_SIZE))).array();
    }

    private byte[] protectiveMbr(long lastSector) {
        return Io.littleEndian(sectorSize)
                .put(446, HexFormat.of().parseHex("00000200eeffffff"))
                .putInt(454, 1)
                .putInt(458, (int) Math.min(lastSector, 0xffffffffL))
                .putShort(510, (short) 0xaa55)
                .array();
    }

    private static int crc(byte[] bytes) {
        var checksum = new CRC32();
        checksum.update(bytes);
        return (int) checksum.getValue();
    }

    // A GUID's first three fields are little-endian, and the rest is not.
    private static byte[] guid(UUID uuid) {
        long high = uuid.getMostSignificantBits();
        return Io.littleEndian(16)
                .putInt((int) (high >>> 32))
                .putShort((short) (high >>> 16))
                .putShort((short) high)
                .putLong(Long.reverseBytes(uuid.getLeastSignificantBits()))
                .array();
    }

    private static UUID guid(ByteBuffer buffer, int at) {
        long high =
                (Fields.u32(buffer, at) << 32) | ((long) Fields.u16(buffer, at + 4) << 16) | Fields.u16(buffer, at + 6);
        return new UUID(high, Long.reverseBytes(buffer.getLong(at + 8)));
    }
}
