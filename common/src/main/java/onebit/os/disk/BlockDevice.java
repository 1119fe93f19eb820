package onebit.os.disk;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.HostCommand;
import onebit.os.base.Json;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/** A disk, or something on one, as lsblk reports it: on this host or on a box. */
public record BlockDevice(
        String path,
        String kind,
        long size,
        int sectorSize,
        boolean removable,
        boolean readOnly,
        String model,
        String serial,
        String fileSystem,
        String label,
        String partitionLabel,
        List<String> mountPoints,
        List<BlockDevice> children) {
    public static final List<String> LSBLK = List.of(
            "lsblk",
            "--json",
            "--bytes",
            "--paths",
            "--output",
            "NAME,TYPE,SIZE,LOG-SEC,RM,HOTPLUG,TRAN,RO,VENDOR,MODEL,SERIAL,FSTYPE,LABEL,PARTLABEL,MOUNTPOINTS");

    public static List<BlockDevice> parse(String json) {
        return Json.MAPPER
                .readTree(json)
                .path("blockdevices")
                .valueStream()
                .map(BlockDevice::of)
                .toList();
    }

    /** This host's disks, or just the one named. */
    public static List<BlockDevice> onHost(String... devices) throws IOException {
        var result = HostCommand.run(
                Stream.concat(LSBLK.stream(), Stream.of(devices)).toList(), "util-linux");
        if (result.status() != 0) {
            throw new Failed(
                    "lsblk failed:" + Text.tail(result.errors(), 5),
                    "check the device's name; lsblk must be from util-linux 2.37 or newer");
        }
        return parse(result.output());
    }

    private static BlockDevice of(JsonNode node) {
        UnaryOperator<String> text = name ->
                node.path(name).isString() ? node.path(name).asString().strip().replaceAll("\\p{Cntrl}", "?") : "";
        return new BlockDevice(
                text.apply("name"),
                text.apply("type"),
                node.path("size").asLong(0),
                node.path("log-sec").asInt(512),
                node.path("rm").asBoolean(false)
                        || text.apply("tran").equals("usb")
                        || text.apply("tran").equals("mmc"),
                node.path("ro").asBoolean(false),
                (text.apply("vendor") + " " + text.apply("model")).strip(),
                text.apply("serial"),
                text.apply("fstype"),
                text.apply("label"),
                text.apply("partlabel"),
                node.path("mountpoints")
                        .valueStream()
                        .filter(JsonNode::isString)
                        .map(JsonNode::asString)
                        .toList(),
                node.path("children").valueStream().map(BlockDevice::of).toList());
    }

    /** For a disk or an image file that fails a check before anything is written. */
    public static BadInput refusal(String path, String why, String fix) {
        return new BadInput("will not write to %s: %s".formatted(path, why), fix + "; nothing was written");
    }

    /** This and all that is stacked on it. */
    public Stream<BlockDevice> all() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(BlockDevice::all));
    }

    /** Why it must not be written now. */
    public Optional<String> use() {
        var mounts = all().flatMap(device -> device.mountPoints().stream()).toList();
        if (mounts.stream().anyMatch(List.of("/", "/usr", "/boot", "/boot/efi", "/efi", "/sysroot")::contains)) {
            return Optional.of("it holds the running system");
        }
        if (!mounts.isEmpty()) {
            return Optional.of(
                    mounts.contains("[SWAP]")
                            ? "it is in use as swap"
                            : "it is mounted at " + String.join(", ", mounts));
        }
        return all().skip(1)
                .filter(device -> !device.kind().equals("part"))
                .map(device -> "it is in use by %s (%s)".formatted(device.path(), device.kind()))
                .findFirst();
    }

    /** Whether it has all six partitions of a 1bit OS. */
    public boolean isBox() {
        return children.stream()
                .map(BlockDevice::partitionLabel)
                .collect(joining(" ", "", " "))
                .matches("esp \\S+ \\S+ \\S+ \\S+ data ");
    }

    /** What a person would call the system on it. */
    public String contents() {
        var versions = children.stream()
                .map(BlockDevice::partitionLabel)
                .filter(name -> name.startsWith("root_"))
                .map(name -> name.substring(5))
                .toList();
        var types = all().map(BlockDevice::fileSystem).collect(Collectors.toSet());
        var system = !versions.isEmpty()
                ? "1bit OS " + String.join(" and ", versions)
                : types.contains("BitLocker")
                        ? "Windows, encrypted with BitLocker"
                        : types.contains("ntfs")
                                ? "Windows or its data"
                                : types.stream()
                                                .anyMatch(type -> type.matches(
                                                        "ext[234]|btrfs|xfs|zfs_member|crypto_LUKS|LVM2_member"))
                                        ? "Linux or its data"
                                        : "";
        var parts = all().filter(device ->
                        device.kind().equals("part") || !device.fileSystem().isEmpty())
                .map(device -> StringUtils.normalizeSpace(
                        Text.size(device.size()) + " " + device.fileSystem() + " " + device.label()))
                .collect(joining(", "));
        return parts.isEmpty()
                ? "nothing that could be recognised"
                : system.isEmpty() ? parts : system + " (" + parts + ")";
    }

    public List<String> row() {
        return List.of(path, Text.size(size), model, serial, contents());
    }
}
