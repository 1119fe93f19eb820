package onebit.os.vm;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The machine to boot an image on. Each "with" method returns a changed copy. */
public final class VmSpec implements Cloneable {
    public static final long DISK_SIZE = 16L << 30;
    /** The hrx engine loads even the probe only with 1.5 GiB free, which a VM of 2 GiB barely has. */
    public static final int MEMORY_MIB = 2560;

    private final Path image;
    private final Path serialLog;
    long diskSize = DISK_SIZE;
    List<Drive> drives = List.of();
    int memoryMib = MEMORY_MIB;
    int apiPort;
    int sshPort;
    boolean network;
    boolean stopsAtFaults = true;
    Duration stalledAfter = Duration.ofMinutes(2);
    Optional<String> boxsOwnKey = Optional.empty();
    Optional<Path> secureBootVariables = Optional.empty();
    Map<String, Path> files = Map.of();
    List<String> qemuArguments = List.of();
    // A VM has no GPU, so it asks the engine for the CPU.
    Map<String, String> credentials = Map.of("1bit.device", "cpu");

    /** A disk that the VM reads and writes in place. */
    public record Drive(Path file, Bus bus, String serial, int sectorSize) {}

    public enum Bus {
        NVME,
        USB
    }

    private VmSpec(Path image, Path serialLog) {
        this.image = image;
        this.serialLog = serialLog;
    }

    /** An isolated machine on any free ports, with a copy of the image on NVMe. */
    public static VmSpec of(Path image, Path serialLog) {
        return new VmSpec(image, serialLog);
    }

    public Path image() {
        return image;
    }

    public Path serialLog() {
        return serialLog;
    }

    public int memoryMib() {
        return memoryMib;
    }

    /** A port of 0 is any free one. Credentials that were set before stay. */
    public VmSpec withAccess(int api, int ssh, Map<String, String> moreCredentials) {
        var all = new TreeMap<>(moreCredentials);
        all.putAll(credentials);
        return with(copy -> {
            copy.apiPort = api;
            copy.sshPort = ssh;
            copy.credentials = all;
        });
    }

    /** {@code mayReachNetwork}: whether the guest has more than its forwarded ports. */
    public VmSpec withMachine(int memory, boolean mayReachNetwork) {
        return with(copy -> {
            copy.memoryMib = memory;
            copy.network = mayReachNetwork;
        });
    }

    public VmSpec withDiskSize(long size) {
        return with(copy -> copy.diskSize = size);
    }

    /** These in place of a copy of the image. The firmware chooses among them, as on a real box. */
    public VmSpec withDrives(Drive... own) {
        return with(copy -> copy.drives = List.of(own));
    }

    /** More arguments for QEMU, which sees the files read-only under /files by their keys. */
    public VmSpec withDevices(Map<String, Path> theirFiles, List<String> arguments) {
        return with(copy -> {
            copy.files = theirFiles;
            copy.qemuArguments = arguments;
        });
    }

    /** For a disk that was flashed with this key: the VM passes in none. */
    public VmSpec withBoxsOwnKey(String key) {
        return with(copy -> copy.boxsOwnKey = Optional.of(key));
    }

    /** Firmware that enforces Secure Boot, with the keys in this OVMF variable store. */
    public VmSpec withSecureBoot(Path variables) {
        return with(copy -> copy.secureBootVariables = Optional.of(variables));
    }

    /** For a box that is expected to have failed units or panics, and to recover from them. */
    public VmSpec withFaultsAllowed() {
        return with(copy -> copy.stopsAtFaults = false);
    }

    private VmSpec with(Consumer<VmSpec> change) {
        try {
            var copy = (VmSpec) clone();
            change.accept(copy);
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException(e);
        }
    }
}
