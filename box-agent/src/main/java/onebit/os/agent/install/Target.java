package onebit.os.agent.install;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.InstallRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.disk.BlockDevice;
import onebit.os.disk.Layout;
import org.apache.commons.lang3.StringUtils;

/** A disk that has passed every check, and may be written. */
final class Target {
    final String path;
    final boolean erase;

    private Target(String path, boolean erase) {
        this.path = path;
        this.erase = erase;
    }

    /** The disks to choose from. */
    record Choice(List<BlockDevice> devices, String bootDisk) {
        List<InstallRequest.Disk> list() {
            return wholeDisks()
                    .map(disk -> new InstallRequest.Disk(
                            disk.path(),
                            disk.size(),
                            disk.model(),
                            serialOf(disk),
                            disk.path().equals(bootDisk) ? "the running system" : disk.contents()))
                    .toList();
        }

        Target checked(InstallRequest.Install request, long sizeOfModels) {
            var path = request.disk().startsWith("/") ? request.disk() : "/dev/" + request.disk();
            var disk = wholeDisks()
                    .filter(one -> one.path().equals(path))
                    .findFirst()
                    .orElseThrow(() -> new BadInput(
                            "the box has no disk %s:\n%s"
                                    .formatted(
                                            path,
                                            InstallRequest.Disk.table(list()).stripTrailing()),
                            "name a whole disk from this list"));
            var use = path.equals(bootDisk)
                    ? Optional.of("the box is running from it")
                    : disk.readOnly() ? Optional.of("it is read-only") : disk.use();
            if (use.isPresent()) {
                throw BlockDevice.refusal(path, use.orElseThrow(), "name another disk");
            }
            long needed = Layout.MINIMUM_DISK_SIZE + sizeOfModels * 110 / 100;
            if (disk.size() < needed) {
                throw BlockDevice.refusal(
                        path,
                        "it holds %s, and %s are needed".formatted(Text.size(disk.size()), Text.size(needed)),
                        "use a larger disk");
            }
            var serial = request.eraseSerial();
            if (serial.isPresent() && !serial.orElseThrow().strip().equalsIgnoreCase(serialOf(disk))) {
                throw BlockDevice.refusal(
                        path,
                        "its serial is %s, not %s".formatted(serialOf(disk), serial.orElseThrow()),
                        "check that this is the right disk");
            }
            if (serial.isEmpty() && !disk.isBox()) {
                throw BlockDevice.refusal(
                        path,
                        "it holds " + disk.contents(),
                        "to erase all of that, add --erase " + Text.shellWord(serialOf(disk)));
            }
            return new Target(path, serial.isPresent());
        }

        private Stream<BlockDevice> wholeDisks() {
            return devices.stream().filter(device -> device.kind().equals("disk"));
        }

        private static String serialOf(BlockDevice disk) {
            return StringUtils.defaultIfEmpty(disk.serial(), StringUtils.substringAfterLast(disk.path(), '/'));
        }
    }
}
