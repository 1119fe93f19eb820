package onebit.os.agent.machine;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reads the table on the disk, since Linux knows no label for a partition that was added or renamed while it runs. A
 * device is named as on the box, such as /dev/nvme0n1; {@link Machine#path} opens it.
 */
public interface PartitionTables {
    String EMPTY = "_empty";

    record Partition(int number, String device, String label) {}

    /** The numbers of a slot's two partitions. */
    enum Slot {
        A(2, 3),
        B(4, 5);

        public final int verity;
        public final int root;

        Slot(int verity, int root) {
            this.verity = verity;
            this.root = root;
        }

        public Slot other() {
            return this == A ? B : A;
        }
    }

    /** Empty for a disk with no table. */
    List<Partition> read(String disk) throws IOException;

    /** Sets the types too, which sysupdate changes while it writes. After a power cut, both are named or neither. */
    void nameSlot(String disk, Slot slot, String verityLabel, String rootLabel) throws IOException;

    default void nameSlot(String disk, Slot slot, String version) throws IOException {
        nameSlot(disk, slot, "verity_" + version, "root_" + version);
    }

    default void emptySlot(String disk, Slot slot) throws IOException {
        nameSlot(disk, slot, EMPTY, EMPTY);
    }

    default String device(String disk, int number) throws IOException {
        return read(disk).stream()
                .filter(partition -> partition.number() == number)
                .map(Partition::device)
                .findFirst()
                .orElseThrow(() -> new IOException("%s has no partition %d".formatted(disk, number)));
    }

    default Slot slotOf(String disk, String version) throws IOException {
        var partitions = read(disk);
        return Stream.of(Slot.values())
                .filter(slot -> partitions.stream()
                        .anyMatch(
                                one -> one.number() == slot.root && one.label().equals("root_" + version)))
                .findFirst()
                .orElseThrow(() -> new IOException("no slot of %s holds version %s".formatted(disk, version)));
    }

    /** The disk that the box runs from, as the initrd found it. */
    static String bootDisk(Machine machine) throws IOException {
        return Files.readSymbolicLink(machine.run("disk")).toString();
    }
}
