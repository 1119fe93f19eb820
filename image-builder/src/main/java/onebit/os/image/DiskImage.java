package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.UUID;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Region;
import onebit.os.channel.Manifest;
import onebit.os.disk.Layout;
import onebit.os.engine.Engine;
import onebit.os.format.Gpt;
import onebit.os.format.Uki;
import onebit.os.format.Verity;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.format.fat.FatReader;
import onebit.os.model.LoadableArchitectures;
import onebit.os.model.Model;
import onebit.os.model.ModelFit;
import onebit.os.profile.EngineProfile;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;

/** A built image, as its own bytes describe it. */
public record DiskImage(
        Path file, long size, Gpt table, Manifest manifest, long rootSize, Tree esp, Content uki, String commandLine) {
    public static DiskImage read(Path file) throws IOException {
        return reading(file, (disk, table) -> {
            var root = new ErofsReader(disk.at(first(table, Layout.ROOT_TYPE).offset()));
            var manifest = Manifest.parse(
                    root.read(Manifest.PATH).orElseThrow(() -> new Malformed("its root has no manifest")));
            var esp = FatReader.read(disk.at(first(table, Layout.ESP_TYPE).offset()));
            var uki = esp.find(Esp.ukiPath(manifest.name(), manifest.version()))
                    .orElseThrow(() -> new Malformed("its ESP has no UKI"));
            var commandLine = Uki.commandLine(uki.bytes());
            return new DiskImage(file, disk.channel().size(), table, manifest, root.size(), esp, uki, commandLine);
        });
    }

    public static Gpt readTable(Path file) throws IOException {
        return reading(file, (_, table) -> table);
    }

    /** The root's listing, with every file's hash. The contents themselves cannot be opened. */
    public static Tree readRoot(Path file) throws IOException {
        return withRoot(file, root -> root);
    }

    /** The root's contents can be opened while {@code work} runs. */
    public static <T> T withRoot(Path file, IOFunction<Tree, T> work) throws IOException {
        return withRootReader(file, reader -> work.apply(reader.readTree()));
    }

    public static <T> T withRootReader(Path file, IOFunction<ErofsReader, T> work) throws IOException {
        return reading(
                file,
                (disk, table) -> work.apply(
                        new ErofsReader(disk.at(first(table, Layout.ROOT_TYPE).offset()))));
    }

    /** One small file of the root. */
    public static Optional<byte[]> readFile(Path file, String path) throws IOException {
        return withRootReader(file, reader -> reader.read(path));
    }

    public EngineProfile engine() throws IOException {
        return withRootReader(
                file,
                reader -> Engine.profileOf(
                        manifest.engine(),
                        new String(reader.read(EngineProfile.PATH).orElse(new byte[0]), UTF_8)));
    }

    /** Hashes the root into a new file, which is then the verity partition's contents, and checks it against the UKI. */
    public Verity verifyRoot(Path hashTree) throws IOException {
        return reading(file, (disk, _) -> {
            var uuid = Verity.uuidOf(disk.at(first(table, Layout.VERITY_TYPE).offset()));
            try (var out = FileChannel.open(hashTree, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                Malformed.unless(rootSize <= first(table, Layout.ROOT_TYPE).size(), "its root is damaged");
                var verity =
                        Verity.write(disk.at(first(table, Layout.ROOT_TYPE).offset()), rootSize, uuid, Region.of(out));
                Malformed.unless(verity.rootHash().hex().equals(rootHash()), "its root is damaged");
                return verity;
            }
        });
    }

    /** Writes the root's file system and its hash tree to new files, after verifying the root. */
    public void copyRoot(Path root, Path hashTree) throws IOException {
        long length = verifyRoot(hashTree).dataBlocks() * Verity.BLOCK;
        try (var in = Io.slice(file, first(table, Layout.ROOT_TYPE).offset(), length)) {
            Files.copy(in, root);
        }
    }

    /** The first partition of a type: for the root and verity, slot A. */
    public static Gpt.Partition first(Gpt table, UUID type) throws Malformed {
        return table.partitions().stream()
                .filter(partition -> partition.type().equals(type))
                .findFirst()
                .orElseThrow(() -> new Malformed("it lacks a partition of type " + type));
    }

    public String rootHash() {
        return rootHashIn(commandLine);
    }

    public static String rootHashIn(String commandLine) {
        return StringUtils.substringBefore(StringUtils.substringAfter(commandLine, "roothash="), ' ');
    }

    private interface Reading<T> {
        T read(Region disk, Gpt table) throws IOException;
    }

    private static <T> T reading(Path file, Reading<T> reading) throws IOException {
        if (!Files.exists(file) || Files.isDirectory(file)) {
            throw new BadInput("there is no image at " + file, "run `1bit-os build`, or name the image's file");
        }
        try (var channel = FileChannel.open(file)) {
            var table = Gpt.read(Region.of(channel));
            long size = channel.size();
            Malformed.unless(
                    table.partitions().stream()
                            .allMatch(partition -> partition.offset() > 0 && partition.end() <= size),
                    "it is cut short");
            return reading.read(Region.of(channel), table);
        } catch (Malformed e) {
            throw new BadInput(
                    "%s is not a whole 1bit OS image: %s".formatted(file, e.getMessage()),
                    "name the .raw file that `1bit-os build` wrote",
                    e);
        }
    }

    /** Empty when the root has no such file. */
    public static String readText(Path image, String path) throws IOException {
        return new String(readFile(image, path).orElse(new byte[0]), UTF_8);
    }

    public static void requireLoads(Path image, Model model) throws IOException {
        new LoadableArchitectures(readText(image, LoadableArchitectures.PATH))
                .require(model.name(), model.header().architecture());
        ModelFit.requireTypes(model.name(), model.header(), read(image).engine());
    }
}
