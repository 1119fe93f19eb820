package onebit.os.agent.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import onebit.os.agent.install.Disks;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.disk.BlockDevice;
import org.apache.commons.io.function.IOConsumer;

/** Disks beside the boot disk. A partition's file system is a folder of /disks, and mounting it makes a link to that. */
public final class FakeDisks implements Disks {
    /** By device. Their partitions are those of the test box's partition tables. */
    public final Map<String, Drive> drives = new ConcurrentHashMap<>();

    /** The ESPs that have a boot loader, the firmware's first entry last. */
    public final List<Path> withLoader = new CopyOnWriteArrayList<>();

    /** Runs before each copy, and may fail it. */
    public volatile IOConsumer<Path> beforeCopy = IOConsumer.noop();

    private final TestBox box;

    public record Drive(String serial, long size, List<String> mountPoints) {}

    FakeDisks(TestBox box) {
        this.box = box;
    }

    /** What the file system on a partition holds, for the test's own reading and writing. */
    public Path folder(String disk, int partition) throws IOException {
        return Files.createDirectories(box.path("/disks" + box.partitionTables.device(disk, partition)));
    }

    @Override
    public List<BlockDevice> list() {
        return new TreeMap<>(drives)
                .entrySet().stream()
                        .map(entry -> device(
                                entry.getKey(),
                                "disk",
                                entry.getValue(),
                                "",
                                box.partitionTables.read(entry.getKey()).stream()
                                        .map(part -> device(
                                                part.device(),
                                                "part",
                                                new Drive("", 1 << 30, List.of()),
                                                part.label(),
                                                List.of()))
                                        .toList()))
                        .toList();
    }

    private static BlockDevice device(String path, String kind, Drive drive, String label, List<BlockDevice> parts) {
        return new BlockDevice(
                path,
                kind,
                drive.size,
                512,
                false,
                false,
                "A disk",
                drive.serial,
                "",
                "",
                label,
                drive.mountPoints,
                parts);
    }

    @Override
    public void layOut(String disk) throws IOException {
        box.power.step("erase " + disk);
        for (var partition : box.partitionTables.read(disk)) {
            Io.deleteTree(box.path("/disks" + partition.device()));
        }
        box.partitionTables.labels.remove(disk);
        box.power.step("partition " + disk);
        box.partitionTables.labels.put(
                disk, List.of("esp", "root-x86-64-verity", "root-x86-64", "_empty", "_empty", "data"));
        for (var partition : box.partitionTables.read(disk)) {
            box.write(partition.device(), "");
        }
    }

    @Override
    public void checkData(String partition) {
        box.power.step("check " + partition);
    }

    @Override
    public void mountEsp(String partition, Path folder) throws IOException {
        mountData(partition, folder);
    }

    @Override
    public void mountData(String partition, Path folder) throws IOException {
        Files.createDirectories(folder.getParent());
        Files.createSymbolicLink(folder, box.files.wrapPath(Files.createDirectories(box.path("/disks" + partition))));
    }

    @Override
    public void unmount(Path folder) throws IOException {
        Files.deleteIfExists(folder);
    }

    @Override
    public void copy(Path from, Path to) throws IOException {
        beforeCopy.accept(from);
        Files.copy(from, to, LinkOption.NOFOLLOW_LINKS);
        if (Files.isDirectory(from, LinkOption.NOFOLLOW_LINKS)) {
            for (var entry : Io.list(from)) {
                copy(entry, to.resolve(entry.getFileName()));
            }
        } else if (!Files.isSymbolicLink(to)) {
            AtomicFile.flush(to);
        }
    }

    @Override
    public void installBootLoader(Path esp) throws IOException {
        box.power.step("install the boot loader");
        withLoader.add(Path.of(Files.readSymbolicLink(esp).toString()));
    }
}
