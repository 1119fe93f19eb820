package onebit.os.agent.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import onebit.os.agent.machine.PartitionTables;

/** Tables in memory. A partition's contents are the test box's file of its device's name. */
public final class FakePartitionTables implements PartitionTables {
    public static final String BOOT_DISK = "/dev/nvme0n1";

    /** Each disk's labels, in the order of its partitions. */
    public final Map<String, List<String>> labels = new ConcurrentHashMap<>();

    private final Power power;

    FakePartitionTables(Power power) {
        this.power = power;
        layOut(BOOT_DISK, "1");
    }

    /** As after the first boot of this version. */
    public void layOut(String disk, String version) {
        labels.put(disk, List.of("esp", "verity_" + version, "root_" + version, EMPTY, EMPTY, "data"));
    }

    @Override
    public List<Partition> read(String disk) {
        var names = labels.getOrDefault(disk, List.of());
        var prefix = disk.matches(".*\\d") ? disk + "p" : disk;
        return IntStream.rangeClosed(1, names.size())
                .mapToObj(number -> new Partition(number, prefix + number, names.get(number - 1)))
                .toList();
    }

    @Override
    public void nameSlot(String disk, Slot slot, String verityLabel, String rootLabel) {
        power.step("name slot %s of %s %s".formatted(slot, disk, rootLabel));
        var names = new ArrayList<>(labels.get(disk));
        names.set(slot.verity - 1, verityLabel);
        names.set(slot.root - 1, rootLabel);
        labels.put(disk, List.copyOf(names));
    }
}
