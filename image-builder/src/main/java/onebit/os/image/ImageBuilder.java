package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Lazy;
import onebit.os.base.OutputFolder;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.Workers;
import onebit.os.debian.Installer;
import onebit.os.debian.Mirror;
import onebit.os.debian.Packages;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Engine;
import onebit.os.engine.ProbeModel;
import onebit.os.engine.StockArchitectures;
import onebit.os.engine.StockEngine;
import onebit.os.format.Verity;
import onebit.os.format.erofs.ErofsWriter;
import onebit.os.format.erofs.Extents;
import onebit.os.format.fat.FatWriter;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.FileStamp;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** The pipeline: packages, installed tree, EROFS, verity, UKI, ESP, GPT. Each slow stage's result is in the store. */
public final class ImageBuilder {
    public static final String IMAGE_NAME = "1bit-os.raw";

    private final Store store;
    private final Project project;
    private final Packages packages;
    private final Extents extents;

    /** {@code rebuilt} is false when the image that was there is still the right one. */
    public record Result(Path image, boolean rebuilt) {}

    public ImageBuilder(Store store, Mirror mirror, Project project) {
        this.store = store;
        this.project = project;
        this.packages = project.packages(store, mirror);
        this.extents = new Extents(store, Workers.perCore());
    }

    public Result build(EngineKind engineKind, String version, Path outputFolder) throws IOException {
        var image = outputFolder.resolve(IMAGE_NAME);
        packages.requireLocalFilesUnchanged(project.imagePackages(engineKind));
        var inputs = Inputs.read(project, engine(engineKind), version, store);
        if (isUpToDate(inputs, image)) {
            return new Result(image, false);
        }

        // All that can be refused quickly, before the slow work.
        OutputFolder.requireWritable(outputFolder);
        Esp.requireCommandLineFits(inputs);
        var overlays = inputs.renderOverlays();
        var plan = inputs.installPlan(overlays);
        var installer = new Installer(store, packages);
        if (!installer.isCached(plan)) {
            UserNamespaces.tryOne();
        }

        overlays.forEach(extents::prepare);
        var kernel = new Lazy<>(() -> Kernel.prepare(store, packages, inputs));
        var installed = installer.install(
                plan, extents::prepare, () -> extents.prepare(kernel.get().rootFiles()));
        var root = Root.assemble(inputs, installed, kernel.get(), overlays, probeModel());

        Progress.step("Writing " + image);
        AtomicFile.write(image, file -> writeDisk(inputs, root, kernel.get(), file));
        store.putBlob(inputs.key(image), out -> out.write(FileStamp.of(image).getBytes(UTF_8)));
        return new Result(image, true);
    }

    private void writeDisk(Inputs inputs, Tree root, Kernel kernel, Path file) throws IOException {
        var identity = inputs.identity();
        try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            var disk = Region.of(channel);
            long rootSize = ErofsWriter.write(
                    root, extents, identity.date(), identity.idOf("erofs"), disk.at(Layout.ROOT_OFFSET));
            requireFitsSlot(rootSize);
            // The root is most of the image, so it goes to the disk while the rest is computed.
            var flushed = Task.start(() -> {
                channel.force(false);
                return rootSize;
            });
            var verity = Verity.write(
                    disk.at(Layout.ROOT_OFFSET), rootSize, identity.idOf("hashes"), disk.at(Layout.VERITY_OFFSET));
            var esp = Esp.holding(Esp.uki(inputs, root, kernel, verity), root, identity);
            var volume = new FatWriter.Volume(
                    "1BIT-OS",
                    identity.idOf("fat").hashCode(),
                    Layout.ESP_SIZE,
                    512,
                    Layout.ESP_OFFSET,
                    identity.date());
            FatWriter.write(esp, volume, disk.at(Layout.ESP_OFFSET));
            Layout.table(identity, rootSize).write(disk, Layout.imageSize(rootSize));
            flushed.await();
        }
    }

    private Engine engine(EngineKind kind) throws IOException {
        return switch (kind) {
            case STOCK -> StockEngine.of(StockArchitectures.find(project.definition(), store, packages));
            case HRX -> throw new BadInput("this version cannot build the hrx engine", "use --engine stock");
        };
    }

    private boolean isUpToDate(Inputs inputs, Path image) throws IOException {
        var stamp = store.findBlob(inputs.key(image));
        return stamp.isPresent()
                && Files.exists(image)
                && FileStamp.of(image).equals(new String(stamp.orElseThrow().bytes(), UTF_8));
    }

    private Content probeModel() throws IOException {
        return Content.of(store.blob(Key.of("probe", ProbeModel.class), out -> out.write(ProbeModel.gguf()))
                .bytes());
    }

    private static void requireFitsSlot(long rootSize) {
        if (rootSize > Layout.ROOT_SLOT_SIZE) {
            throw new BadInput(
                    "the root takes %s compressed, and a slot holds %s"
                            .formatted(Text.size(rootSize), Text.size(Layout.ROOT_SLOT_SIZE)),
                    "take out packages or overlay files; models belong on the data partition");
        }
    }
}
