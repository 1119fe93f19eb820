package onebit.os.agent.status;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.Hardware;

/** Reads the hardware's state from /sys and /proc. It starts no program, and never throws. */
public record HardwareReader(Machine machine) {
    public Hardware read() {
        var board = machine.image().hardware();
        // Any display device of the GPU's vendor counts as a GPU.
        boolean gpuFound =
                hasPciDevice("pci:v0000%s.*bc03.*".formatted(board.gpu().vendor()));
        return new Hardware(
                memory("MemTotal"), SmallFiles.value(machine.run("device")), gpuFound, gpuMemory(), npu(), disk());
    }

    public String hostName() {
        return SmallFiles.value(machine.path("/proc/sys/kernel/hostname")).orElse("");
    }

    public String bootId() {
        return SmallFiles.value(machine.path("/proc/sys/kernel/random/boot_id")).orElse("");
    }

    /** The addresses of global scope, IPv4 first: no loopback and no link-local ones. */
    public List<String> addresses() {
        return Addresses.of(machine);
    }

    /** The whole disk that the box runs from, by the initrd's link. */
    public String bootDisk() {
        try {
            return Files.readSymbolicLink(machine.run("disk")).toString();
        } catch (IOException _) {
            return "";
        }
    }

    /** A field of /proc/meminfo, such as MemAvailable, in bytes. */
    public long memory(String field) {
        return SmallFiles.lines(machine.path("/proc/meminfo")).stream()
                .filter(line -> line.matches(field + ":\\s+\\d+ kB"))
                .mapToLong(line -> Long.parseLong(line.replaceAll(".*\\s(\\d+) kB", "$1")) * 1024)
                .findFirst()
                .orElse(0);
    }

    /** False where the driver does not say. */
    public boolean gpuIsBusy() {
        return devicesOf(machine.image().hardware().gpu().driver())
                .anyMatch(gpu ->
                        SmallFiles.number(gpu.resolve("gpu_busy_percent")).orElse(0L) > 0);
    }

    public Optional<Long> gpuMillidegrees() {
        return devicesOf(machine.image().hardware().gpu().driver())
                .flatMap(gpu -> SmallFiles.entries(gpu.resolve("hwmon")))
                .flatMap(sensor -> SmallFiles.number(sensor.resolve("temp1_input")).stream())
                .findFirst();
    }

    public Optional<Hardware.GpuMemory> gpuMemory() {
        return devicesOf(machine.image().hardware().gpu().driver())
                .flatMap(gpu -> SmallFiles.number(gpu.resolve("mem_info_gtt_total"))
                        .map(size -> new Hardware.GpuMemory(
                                size,
                                SmallFiles.number(gpu.resolve("mem_info_gtt_used"))
                                        .orElse(0L),
                                SmallFiles.number(gpu.resolve("mem_info_vram_total"))
                                        .orElse(0L)))
                        .stream())
                .findFirst();
    }

    private Hardware.Npu npu() {
        if (Files.exists(machine.path("/dev/accel/accel0"))) {
            return Hardware.Npu.READY;
        }
        var npu = machine.image().hardware().npu();
        return hasPciDevice("pci:v0000%sd0000%s.*".formatted(npu.vendor(), npu.device()))
                ? Hardware.Npu.NO_DRIVER
                : Hardware.Npu.NONE;
    }

    private Hardware.Disk disk() {
        try {
            return new Hardware.Disk(
                    bootDisk(), Files.getFileStore(machine.path("/var")).getTotalSpace(), machine.freeSpace());
        } catch (IOException _) {
            return new Hardware.Disk(bootDisk(), 0, 0);
        }
    }

    private boolean hasPciDevice(String modalias) {
        var pattern = Pattern.compile(modalias, Pattern.CASE_INSENSITIVE);
        return SmallFiles.entries(machine.path("/sys/bus/pci/devices"))
                .flatMap(device -> SmallFiles.value(device.resolve("modalias")).stream())
                .anyMatch(pattern.asMatchPredicate());
    }

    // Beside its devices, which are named by their address, a driver's folder holds files such as "bind".
    private Stream<Path> devicesOf(String driver) {
        return SmallFiles.entries(machine.path("/sys/bus/pci/drivers/" + driver))
                .filter(entry -> DurableFiles.nameOf(entry).contains(":"));
    }
}
