package onebit.os.image.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Difference;
import onebit.os.base.Malformed;
import onebit.os.base.TextFile;
import onebit.os.base.Workers;
import onebit.os.channel.Manifest;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.image.DiskImage;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * How two images differ.
 *
 * @param files empty, like {@code sizes}, when either image is only a manifest
 */
public record ImageDiff(
        List<Difference> image,
        List<Difference> pins,
        List<Difference> packages,
        List<FileChange> files,
        List<Size> sizes,
        boolean filesCompared) {
    private static final Pattern DRIVES_THE_GPU = Pattern.compile("mesa-vulkan.*|libggml.*|libllama.*");

    public record FileChange(String path, String change, long sizeBefore, long sizeAfter) {}

    public record Size(String name, long before, long after) {}

    /** An image, or only its manifest. */
    public record Side(Manifest manifest, Optional<DiskImage> disk) {
        public static Side of(DiskImage disk) {
            return new Side(disk.manifest(), Optional.of(disk));
        }

        public static Side of(Manifest manifest) {
            return new Side(manifest, Optional.empty());
        }

        public static Side ofManifest(Path file) {
            try {
                var text = TextFile.read(file);
                Malformed.unless(text.contains("\"kernel\""), "it names no kernel");
                return of(Manifest.parse(text.getBytes(UTF_8)));
            } catch (Malformed e) {
                throw new BadInput(
                        "%s is not an image's manifest: %s".formatted(file, e.getMessage()),
                        "name an image, or its " + ManifestAndSbom.MANIFEST_NAME,
                        e);
            }
        }

        Map<String, String> facts() {
            return Map.of(
                    "name", manifest.name(),
                    "version", manifest.version(),
                    "engine", manifest.engine(),
                    "kernel", manifest.kernel(),
                    "trial", Boolean.toString(manifest.trial()),
                    "private kernels", Boolean.toString(manifest.privateKernels()));
        }

        Map<String, String> pins() {
            return manifest.pins().stream().collect(Collectors.toMap(Manifest.Pin::name, Manifest.Pin::value));
        }

        /** A local package is often rebuilt under the same version, and then its hash tells the two apart. */
        Map<String, String> packages(Side other) {
            var versions = new HashMap<String, String>();
            for (var one : manifest.packages()) {
                boolean rebuilt = other.manifest.packages().stream()
                        .anyMatch(twin -> twin.name().equals(one.name())
                                && twin.version().equals(one.version())
                                && !twin.equals(one));
                versions.put(
                        one.name(), one.version() + (rebuilt ? " (" + StringUtils.left(one.sha256(), 12) + ")" : ""));
            }
            return versions;
        }
    }

    public static ImageDiff between(Side before, Side after) throws IOException {
        var disks =
                Stream.of(before, after).flatMap(side -> side.disk().stream()).toList();
        boolean both = disks.size() == 2;
        var facts = new ArrayList<>(Difference.between(before.facts(), after.facts()));
        if (both) {
            facts.addAll(Difference.between(
                    commandLine(disks.getFirst().commandLine()),
                    commandLine(disks.getLast().commandLine())));
        }
        return new ImageDiff(
                facts,
                Difference.between(before.pins(), after.pins()),
                Difference.between(before.packages(after), after.packages(before)),
                both ? files(disks.getFirst().file(), disks.getLast().file()) : List.of(),
                both ? sizes(disks.getFirst(), disks.getLast()) : List.of(),
                both);
    }

    /** Whether the Linux kernel, firmware, microcode or the engine changed, which no VM test can verify. */
    @com.fasterxml.jackson.annotation.JsonProperty
    public boolean needsHardwareTest() {
        return pins.stream().anyMatch(pin -> !pin.name().equals("debian"))
                || packages.stream()
                        .anyMatch(one -> Manifest.DebianPackage.isKernelOrFirmware(one.name())
                                || DRIVES_THE_GPU.matcher(one.name()).matches());
    }

    /** The Linux kernel's command line without the arguments that differ in every image. */
    public static Map<String, String> commandLine(String words) {
        return Map.of("command line", words.replaceAll("(roothash|1bit\\.root[^=]*)=\\S+ ?", ""));
    }

    private static List<Size> sizes(DiskImage before, DiskImage after) {
        return List.of(
                new Size("image", before.size(), after.size()),
                new Size("root", before.rootSize(), after.rootSize()),
                new Size("UKI", before.uki().size(), after.uki().size()));
    }

    private static List<FileChange> files(Path older, Path newer) throws IOException {
        return DiskImage.withRootReader(
                older,
                before -> DiskImage.withRootReader(
                        newer,
                        after -> files(Workers.perCore().map(List.of(before, after), ErofsReader::readTreeAsStored))));
    }

    /** The changes between two roots, the older one first. Their contents must be readable. */
    public static List<FileChange> files(List<Tree> roots) {
        var before = roots.getFirst().nodes();
        var after = roots.getLast().nodes();
        return Stream.concat(before.keySet().stream(), after.keySet().stream())
                .distinct()
                .sorted()
                .flatMap(path -> changeOf(path, before.get(path), alike(after.get(path), before.get(path))).stream())
                .toList();
    }

    private static Optional<FileChange> changeOf(String path, @Nullable Node before, @Nullable Node after) {
        return Objects.equals(before, after)
                ? Optional.empty()
                : Optional.of(new FileChange(path, change(before, after), size(before), size(after)));
    }

    /** Returns the node, with the other's content if the two have the same bytes but were compressed differently. */
    private static @Nullable Node alike(@Nullable Node node, @Nullable Node other) {
        return node instanceof Node.File file
                        && other instanceof Node.File twin
                        && file.content().size() == twin.content().size()
                        && !file.content().equals(twin.content())
                        && Uncheck.get(() -> IOUtils.contentEquals(
                                file.content().open(), twin.content().open()))
                ? new Node.File(file.meta(), twin.content(), file.linkGroup())
                : node;
    }

    private static String change(@Nullable Node before, @Nullable Node after) {
        if (before == null || after == null) {
            return before == null ? "added" : "removed";
        }
        return before.withMeta(after.meta()).equals(after) ? "mode or owner" : "changed";
    }

    private static long size(@Nullable Node node) {
        return node instanceof Node.File file ? file.content().size() : 0;
    }
}
