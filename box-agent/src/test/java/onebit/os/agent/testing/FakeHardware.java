package onebit.os.agent.testing;

import java.io.IOException;
import java.util.stream.Stream;

/** Files of /sys and /proc for a test box, in the kernel's formats. */
public record FakeHardware(TestBox box) {
    public FakeHardware memory(long bytes) throws IOException {
        box.write(
                "/proc/meminfo",
                "MemTotal:       %8d kB\nMemFree:        %8d kB\nMemAvailable:   %8d kB\n"
                        .formatted(bytes / 1024, bytes / 2048, bytes / 2048));
        return this;
    }

    /** "gpu" or "cpu", from the next boot on, and at once if the box is on. */
    public FakeHardware device(String device) throws IOException {
        box.write("/run/1bit/device", device + "\n");
        box.atBoot.add(() -> box.write("/run/1bit/device", device + "\n"));
        return this;
    }

    /** A GPU that the engines use. */
    public FakeHardware gpu(long gttSize, long gttUsed, long vramSize) throws IOException {
        box.write(
                "/sys/bus/pci/devices/0000:c5:00.0/modalias",
                "pci:v00001002d00001586sv00000000sd00000000bc03sc80i00\n");
        var gpu = "/sys/bus/pci/drivers/amdgpu/0000:c5:00.0/";
        box.write(gpu + "mem_info_gtt_total", gttSize + "\n");
        box.write(gpu + "mem_info_gtt_used", gttUsed + "\n");
        box.write(gpu + "mem_info_vram_total", vramSize + "\n");
        return device("gpu");
    }

    /** These IPv4 addresses, beside the loopback's. */
    public FakeHardware addresses(String... addresses) throws IOException {
        var trie = new StringBuilder("Local:\n  +-- 0.0.0.0/0 3 0 5\n     |-- 127.0.0.0\n        /8 host LOCAL\n");
        for (var address :
                Stream.concat(Stream.of("127.0.0.1"), Stream.of(addresses)).toList()) {
            trie.append("     |-- %s\n        /32 host LOCAL\n".formatted(address));
        }
        box.write("/proc/net/fib_trie", trie.toString());
        return this;
    }
}
