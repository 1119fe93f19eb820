package onebit.os.cli;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Region;
import onebit.os.base.Workers;
import onebit.os.channel.Manifest;
import onebit.os.definition.DefinitionFile;
import onebit.os.disk.Layout;
import onebit.os.format.Verity;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.format.erofs.ErofsWriter;
import onebit.os.format.erofs.Extents;
import onebit.os.format.fat.FatWriter;
import onebit.os.image.PartitionTables;
import onebit.os.image.Project;
import onebit.os.pins.Pins;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;

/**
 * Runs through the everyday commands' code, with no network and in a folder of its own. The launcher runs this once
 * under the JDK's AOT recorder, after which those commands start in a fraction of the time.
 */
public final class AotTraining {
    private AotTraining() {}

    /** The one argument is an empty folder, which ONEBIT_OS_CACHE must name too. */
    public static void main(String[] arguments) throws IOException {
        var folder = Path.of(arguments[0]);
        var definition = Project.builtInFile().toString();
        var image = folder.resolve("small.raw");
        writeSmallImage(image);
        Main.run("--help");
        // With an empty cache the build fails at the first package, but by then it has read every input.
        Main.run("build", "--offline", "-f", definition, "-o", folder.toString());
        // Do not run `check` itself: if a class in the AOT cache referred to JGit, each start would verify JGit's
        // signed jar.
        Pins.read(DefinitionFile.read(Project.builtInFile()));
        Main.run("inspect", image.toString());
        Main.run("diff", image.toString(), image.toString());
        Main.run("flash", image.toString(), folder.resolve("disk").toString(), "--yes");
        System.exit(0);
    }

    private static void writeSmallImage(Path image) throws IOException {
        var manifest = new Manifest(
                Manifest.FORMAT,
                "a",
                "0",
                "stock",
                "forky",
                "",
                "",
                false,
                false,
                List.of(new Manifest.Pin("a", "0")),
                List.of(new Manifest.DebianPackage("a", "0", "")));
        var root = HostFolder.read(Places.home().resolve("overlays"))
                .edit()
                .file(Manifest.PATH, Json.pretty(manifest))
                .build();
        var date = Instant.parse("2027-01-01T00:00:00Z");
        try (var store = Store.open(Places.cache());
                var channel = FileChannel.open(
                        image, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            var packed =
                    store.folder(CacheKey.of("training", AotTraining.class), target -> PackedTree.write(root, target));
            var disk = Region.of(channel);
            var id = UUID.randomUUID();
            long size = ErofsWriter.write(
                            PackedTree.read(packed),
                            new Extents(store, Workers.perCore(), CompressionLevel.FAST),
                            date,
                            id,
                            disk.at(Layout.ROOT_OFFSET))
                    .size();
            Verity.write(disk.at(Layout.ROOT_OFFSET), size, id, disk.at(Layout.VERITY_OFFSET));
            // The smallest file that parses as an EFI program: the MZ and PE signatures, and no sections.
            var uki = Content.of(Io.littleEndian(256)
                    .putShort(0, (short) 0x5a4d)
                    .putInt(0x3c, 64)
                    .putInt(64, 0x4550)
                    .array());
            FatWriter.write(
                    Tree.builder().file("/EFI/Linux/a_0.efi", uki).build(),
                    PartitionTables.espVolume(id, 512, date),
                    disk.at(Layout.ESP_OFFSET));
            PartitionTables.forDisk("0", size, Layout.MINIMUM_DISK_SIZE, 512, false)
                    .write(disk, Layout.ROOT_OFFSET + size + Layout.MIB);
        }
    }
}
