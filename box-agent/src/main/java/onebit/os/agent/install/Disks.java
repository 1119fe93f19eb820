package onebit.os.agent.install;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import onebit.os.disk.BlockDevice;

/** What installing does to another disk, beside reading and writing files. A device is named as on the box. */
public interface Disks {
    List<BlockDevice> list() throws IOException;

    /** Erases the disk, and makes all six partitions, with a file system on the first and the last. */
    void layOut(String disk) throws IOException;

    /** As at a boot: repairs an ext4, and throws for anything else. */
    void checkData(String partition) throws IOException;

    void mountEsp(String partition, Path folder) throws IOException;

    void mountData(String partition, Path folder) throws IOException;

    /** A folder that is not there, or on which nothing is mounted, is fine. */
    void unmount(Path folder) throws IOException;

    /** Copies a file, link or folder with its owners, modes and attributes. The copy is on the disk when this returns. */
    void copy(Path from, Path to) throws IOException;

    /** Puts systemd-boot on the ESP, and makes it the firmware's first entry. */
    void installBootLoader(Path esp) throws IOException;
}
