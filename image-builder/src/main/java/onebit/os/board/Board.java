package onebit.os.board;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.profile.BoxProfile;
import onebit.os.toml.TomlTable;
import onebit.os.toml.TomlTable.Form;

/**
 * Describes the hardware that images are built for, from board/board.toml. It holds no path of the host, so it can go
 * into a cache key.
 *
 * @param otherFirmwarePackages firmware packages other than the microcode package
 * @param otherModules drivers other than those of the GPU, the NPU and the temperature sensor
 * @param otherFirmware firmware other than that of the GPU and the NPU
 * @param powerModeFiles sysfs files that give the power mode; the first readable one is used
 */
public record Board(
        String name,
        List<String> otherFirmwarePackages,
        List<String> cmdline,
        List<String> otherModules,
        List<String> otherFirmware,
        List<String> drop,
        String oldestKernel,
        Microcode microcode,
        Device gpu,
        GpuTarget gpuTarget,
        Device npu,
        String temperatureDriver,
        List<String> powerModeFiles) {
    public static final Board BUILT_IN = read(folder().resolve("board.toml"));

    /**
     * A PCI device. Each id is four lower-case hex digits. {@code chipFirmware} matches the firmware files that are
     * specific to this chip.
     */
    public record Device(
            String vendor, String device, String driver, List<String> firmware, List<String> chipFirmware) {
        BoxProfile.Device profile() {
            return new BoxProfile.Device(vendor, device, driver);
        }
    }

    /** The compiler's names for the GPU, and for the family whose code runs on it too. */
    public record GpuTarget(String name, String family) {}

    /**
     * The package with the CPU's microcode.
     *
     * @param firmware the microcode's file below /usr/lib/firmware
     * @param earlyPath where the Linux kernel looks for that file in the archive before the initrd
     * @param otherFirmware what else the root takes from the package
     */
    public record Microcode(String debianPackage, String firmware, String earlyPath, List<String> otherFirmware) {}

    /** The part of this description that the box's program needs. */
    public BoxProfile.Hardware profile() {
        return new BoxProfile.Hardware(gpu.profile(), npu.profile());
    }

    /** The files that the board adds to every root. */
    public static Path overlay() {
        return folder().resolve("overlay");
    }

    /** The Linux kernel config fragment for a part, "gpu" or "npu". */
    public static Path kernelFragment(String part) {
        return folder().resolve("kernel/" + part + ".config");
    }

    /** The packages of which an image takes only the listed firmware. */
    public List<String> firmwarePackages() {
        return Stream.concat(Stream.of(microcode.debianPackage()), otherFirmwarePackages.stream())
                .toList();
    }

    public List<String> modules() {
        return Stream.concat(Stream.of(gpu.driver(), npu.driver(), temperatureDriver), otherModules.stream())
                .toList();
    }

    public List<String> firmware() {
        return Stream.of(gpu.firmware(), npu.firmware(), otherFirmware, microcode.otherFirmware())
                .flatMap(List::stream)
                .toList();
    }

    private static Path folder() {
        return Places.home().resolve("board");
    }

    private static Board read(Path file) {
        var top = TomlTable.read(file);
        var microcode = top.table("microcode");
        var gpu = top.table("gpu");
        var sensors = top.table("sensors");
        return new Board(
                top.requiredString("name", Form.ANY),
                top.strings("firmware-packages", Form.ANY),
                top.strings("cmdline", Form.ANY),
                top.strings("modules", Form.ANY),
                top.strings("firmware", Form.ANY),
                top.strings("drop", Form.ANY),
                top.table("kernel").requiredString("oldest", Form.ANY),
                new Microcode(
                        microcode.requiredString("package", Form.ANY),
                        microcode.requiredString("firmware", Form.ANY),
                        microcode.requiredString("early-path", Form.ANY),
                        microcode.strings("other-firmware", Form.ANY)),
                device(gpu),
                new GpuTarget(gpu.requiredString("target", Form.ANY), gpu.requiredString("family", Form.ANY)),
                device(top.table("npu")),
                sensors.requiredString("temperature-driver", Form.ANY),
                sensors.strings("power-mode", Form.ANY));
    }

    private static Device device(TomlTable table) {
        var id = table.requiredString("pci", Form.of("[0-9a-f]{4}:[0-9a-f]{4}", "an id as `lspci -n` prints it"));
        return new Device(
                id.substring(0, 4),
                id.substring(5),
                table.requiredString("driver", Form.ANY),
                table.strings("firmware", Form.ANY),
                table.strings("chip-firmware", Form.ANY));
    }
}
