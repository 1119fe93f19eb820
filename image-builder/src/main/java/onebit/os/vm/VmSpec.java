package onebit.os.vm;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The machine to boot an image on.
 *
 * @param network whether the guest may reach more than its forwarded ports
 * @param qemuArguments more for QEMU, which sees {@code files} under /files by their keys
 * @param credentials systemd credentials, beside the API and SSH keys that each VM gets
 */
public record VmSpec(
        Path image,
        Path serialLog,
        long diskSize,
        int memoryMib,
        int apiPort,
        int sshPort,
        boolean network,
        Map<String, Path> files,
        List<String> qemuArguments,
        Map<String, String> credentials) {
    public static final long DISK_SIZE = 16L << 30;
    public static final int MEMORY_MIB = 2048;

    /** An isolated machine, on any free ports. It has no GPU, so it asks the engine for the CPU. */
    public static VmSpec of(Path image, Path serialLog) {
        return new VmSpec(
                image,
                serialLog,
                DISK_SIZE,
                MEMORY_MIB,
                0,
                0,
                false,
                Map.of(),
                List.of(),
                Map.of("1bit.device", "cpu"));
    }

    public VmSpec withAccess(int api, int ssh, Map<String, String> moreCredentials) {
        var all = new TreeMap<>(moreCredentials);
        all.putAll(credentials);
        return new VmSpec(image, serialLog, diskSize, memoryMib, api, ssh, network, files, qemuArguments, all);
    }

    public VmSpec withMachine(int memory, boolean mayReachNetwork) {
        return new VmSpec(
                image,
                serialLog,
                diskSize,
                memory,
                apiPort,
                sshPort,
                mayReachNetwork,
                files,
                qemuArguments,
                credentials);
    }

    public VmSpec withDiskSize(long size) {
        return new VmSpec(
                image, serialLog, size, memoryMib, apiPort, sshPort, network, files, qemuArguments, credentials);
    }

    public VmSpec withDevices(Map<String, Path> theirFiles, List<String> arguments) {
        return new VmSpec(
                image, serialLog, diskSize, memoryMib, apiPort, sshPort, network, theirFiles, arguments, credentials);
    }
}
