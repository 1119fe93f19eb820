package onebit.os.api;

import java.util.Optional;

/**
 * What a box is made of. Sizes are in bytes, and 0 where Linux does not report them.
 *
 * @param device "gpu" or "cpu": what the engines use. It is empty until the boot has waited for the GPU's driver.
 * @param gpuMemory empty unless the GPU's driver is bound
 */
public record Hardware(
        long memory, Optional<String> device, boolean gpuFound, Optional<GpuMemory> gpuMemory, Npu npu, Disk disk) {
    /** The GTT is the part of the system's memory that the GPU may use. The BIOS sets the VRAM aside. */
    public record GpuMemory(long gttSize, long gttUsed, long vramSize) {}

    public enum Npu {
        NONE,
        NO_DRIVER,
        READY
    }

    /** The boot disk's device, such as /dev/nvme0n1, and the size and free space of its data partition. */
    public record Disk(String device, long size, long free) {}

    public boolean usesGpu() {
        return device.equals(Optional.of("gpu"));
    }
}
