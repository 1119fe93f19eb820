package onebit.os.api;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;

/** Requests about copying the running system to another of the box's disks. */
public sealed interface InstallRequest<R> extends Request<R> {
    /** For a disk that has no serial number, {@code serial} is the device's name. */
    record Disk(String path, long size, String model, String serial, String holds) {
        public static String table(List<Disk> disks) {
            return Text.columns(Stream.concat(
                    Stream.of(List.of("DISK", "SIZE", "MODEL", "SERIAL", "HOLDS")),
                    disks.stream()
                            .map(disk ->
                                    List.of(disk.path, Text.size(disk.size), disk.model, disk.serial, disk.holds))));
        }
    }

    @Call("install.disks")
    record ListDisks() implements InstallRequest<List<Disk>> {}

    /**
     * Installs to a disk. If a restart interrupts this job, it fails and is not resumed.
     *
     * @param disk such as /dev/nvme0n1, or nvme0n1
     * @param eraseSerial without it, only a disk that has a 1bit OS is accepted, and its data stays
     */
    @Call(value = "install", job = true)
    record Install(String disk, Optional<String> eraseSerial) implements InstallRequest<Message> {
        public Install {
            if (!disk.matches("[!-~]{1,200}")) {
                throw new BadInput("that is not a disk's name", "`1bit-os box HOST install` lists the disks");
            }
        }
    }
}
