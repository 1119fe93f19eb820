package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.DirectIo;
import onebit.os.base.Lazy;
import onebit.os.base.OutputFolder;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.Workers;
import onebit.os.debian.Installer;
import onebit.os.debian.Mirror;
import onebit.os.debian.Packages;
import onebit.os.definition.EngineKind;
import onebit.os.disk.Layout;
import onebit.os.engine.BuildContext;
import onebit.os.engine.Engine;
import onebit.os.engine.PreparedEngine;
import onebit.os.engine.SourceOverrides;
import onebit.os.format.Verity;
import onebit.os.format.erofs.Blocks;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.format.erofs.ErofsWriter;
import onebit.os.format.erofs.Extents;
import onebit.os.format.fat.FatWriter;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.report.ManifestAndSbom;
import onebit.os.keys.SigningKeys;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.CacheKey;
import onebit.os.store.FileStamp;
import onebit.os.store.Store;
import onebit.os.toml.Located;
import onebit.os.tree.Content;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;

/** The pipeline: packages, installed tree, EROFS, verity, UKI, ESP, GPT. Each slow stage's result is in the store. */
public final class ImageBuilder {
    public static final String IMAGE_NAME = "1bit-os.raw";

    private final Store store;
    private final Project project;
    private final Packages packages;
    private final CompressionLevel compression;
    private final Extents extents;
    private final Signing signing;
    private final boolean offline;

    /** {@code rebuilt} is false when the image that was there is still the right one. */
    public record Result(Path image, boolean rebuilt) {}

    private record Assembled(Tree root, LinuxKernel kernel) {}

    public ImageBuilder(Store store, Mirror mirror, Project project, CompressionLevel compression) {
        this.store = store;
        this.project = project;
        this.offline = mirror.offline();
        this.packages = project.packages(store, mirror);
        this.signing = new Signing(SigningKeys.ofUser(), store, packages);
        this.compression = compression;
        this.extents = new Extents(store, Workers.perCore(), compression);
    }

    public Result build(EngineKind engineKind, String version, Path outputFolder, SourceOverrides overrides)
            throws IOException {
        var image = outputFolder.resolve(IMAGE_NAME);
        requireUsableProject(engineKind, outputFolder);
        var engine = Engine.of(engineKind);
        var inputs = Inputs.read(project, engineKind, () -> prepare(engine, overrides, outputFolder), version, store);
        if (isUpToDate(inputs, image)) {
            return new Result(image, false);
        }

        // Run all the quick checks before the slow work.
        OutputFolder.requireWritable(outputFolder);
        Esp.requireCommandLineFits(inputs);
        signing.requireUsable();
        if (!project.borrowed().isEmpty()) {
            Progress.step(
                    "The lock is from an earlier 1bit-os; until you run `1bit-os lock`, the built-in one supplies "
                            + String.join(", ", project.borrowed()));
        }
        var system = assemble(inputs, engine);
        var manifestAndSbom = Task.start(() -> ManifestAndSbom.of(system.root(), store));
        Progress.step("Writing " + image);
        AtomicFile.write(image, file -> writeDisk(inputs, system.root(), system.kernel(), file));
        manifestAndSbom.await().writeBeside(image);
        store.putBlob(
                inputs.key(image, signing.keys(), compression),
                out -> out.write(stamps(image).getBytes(UTF_8)));
        return new Result(image, true);
    }

    private void requireUsableProject(EngineKind engineKind, Path outputFolder) throws IOException {
        Overlay.requireOutside(outputFolder, "output folder", project.definition());
        Overlay.requireOutside(store.root(), "cache", project.definition());
        Overlay.requireOutside(Places.keys(), "folder of signing keys", project.definition());
        var locked = project.imagePackages(engineKind);
        packages.requireLocalFilesUnchanged(locked);
        packages.requireLocalFilesUnchanged(Dkms.of(project, locked).set());
        requireFitKernel(engineKind);
    }

    /** Installs the packages, lays all else over them, and checks the result. */
    private Assembled assemble(Inputs inputs, Engine engine) throws IOException {
        var overlays = inputs.renderOverlays();
        var ownFiles = inputs.ownFiles(overlays);
        OverlayCheck.requireValid(ownFiles);
        var plan = inputs.installPlan(overlays);
        var installer = new Installer(store, packages);
        if (!installer.isCached(plan)) {
            UserNamespaces.tryOne();
            packages.fetch(Stream.concat(inputs.withRuntime().stream(), inputs.tools().stream())
                    .toList());
        }
        // Four programs make the runtime, one after another, so it starts first.
        var runtime = Task.start(() -> inputs.runtime().rootFiles(store, packages));
        Recommended.warnOfMissing(project.definition(), inputs.packages(), packages, store);

        overlays.all().forEach(extents::prepare);
        var fromDkms = inputs.dkms().build(store, packages);
        signing.warnOfUnsigned(fromDkms.filter(ModuleChoice.MODULE_FILES::matches));
        var kernel = new Lazy<>(() -> LinuxKernel.prepare(
                store,
                packages,
                inputs,
                ModuleChoice.of(
                        overlays.ownMerged(),
                        fromDkms,
                        !project.definition().image().packages().isEmpty() && installer.hasOwnPackages(plan))));

        var fromPackages = installer.install(plan, extents::prepare, () -> {
            extents.prepare(kernel.get().rootFiles());
            extents.prepare(runtime.await());
        });
        var installed = new OverlayTools(overlays.ownMerged(), fromPackages).applyFor(installer, plan);
        var added = runtime.await()
                .edit()
                .overlay(fromDkms.filter(path -> !path.startsWith("/usr/lib/modules/")))
                .build();
        var root = signing.applyTo(new UnitLinks(overlays.ownMerged(), store, packages)
                .applyTo(Root.assemble(inputs, installed, kernel.get(), added, overlays, probeModel())));
        ServiceConflicts.requireNone(root);

        engine.audit(
                inputs.engine(),
                root,
                installed,
                () -> notFromDebian(
                        inputs, root, List.of(installed, kernel.get().rootFiles(), added)),
                store);
        var ownUnits = new OverlayUnitCheck(ownFiles);
        ownUnits.requireKnownUsers(root);
        ownUnits.requireValidUnits(root, store, packages);
        return new Assembled(root, kernel.get());
    }

    /** The paths that the definition's own packages make differently each time that they are installed. */
    public List<String> pathsThatVary(
            EngineKind engineKind, String version, Path outputFolder, SourceOverrides overrides) throws IOException {
        var inputs = Inputs.read(
                project, engineKind, () -> prepare(Engine.of(engineKind), overrides, outputFolder), version, store);
        return new Installer(store, packages).pathsThatVary(inputs.installPlan(inputs.renderOverlays()));
    }

    private void writeDisk(Inputs inputs, Tree root, LinuxKernel kernel, Path file) throws IOException {
        var identity = inputs.identity();
        try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            var disk = Region.of(channel);
            Blocks blocks;
            // Use direct I/O for the root: it is most of the image, and must reach the disk anyway.
            try (var direct = DirectIo.openIfAble(file).orElse(null)) {
                var target = (direct == null ? disk : Region.of(direct)).at(Layout.ROOT_OFFSET);
                blocks = ErofsWriter.write(root, extents, identity.date(), identity.idOf("erofs"), target);
            }
            long rootSize = blocks.size();
            requireFitsSlot(rootSize);
            var verity = Verity.over(blocks.hashes(), identity.idOf("hashes"), disk.at(Layout.VERITY_OFFSET));
            var uki = signing.sign(Content.of(Esp.uki(inputs, root, kernel, verity)));
            var esp = Esp.holding(uki, root, identity)
                    .edit()
                    .overlay(signing.certificateForEsp())
                    .build();
            FatWriter.write(
                    esp,
                    PartitionTables.espVolume(identity.idOf("fat"), 512, identity.date()),
                    disk.at(Layout.ESP_OFFSET));
            PartitionTables.table(identity, rootSize).write(disk, PartitionTables.imageSize(rootSize));
        }
    }

    private PreparedEngine prepare(Engine engine, SourceOverrides overrides, Path outputFolder) throws IOException {
        var definition = project.definition();
        // Compiling an engine can take an hour, so check the output folder and the lock first.
        for (var tools : engine.buildTools()) {
            OutputFolder.requireWritable(outputFolder);
            project.requireFreshLock(tools.setName());
        }
        return engine.prepare(new BuildContext(definition, store, packages, offline), overrides);
    }

    private void requireFitKernel(EngineKind kind) throws IOException {
        var named = project.definition().image().kernel();
        if (!named.isEmpty()) {
            var debs = project.imagePackages(kind).stream()
                    .filter(locked -> Located.values(named).contains(locked.path()))
                    .toList();
            KernelConfig.require(
                    Packages.merged(packages.unpackAll(debs)),
                    named.getFirst(),
                    project.definition().npu());
        }
    }

    /** What the engine, the overlays, the builder and the user's own packages put into the root. */
    private Tree notFromDebian(Inputs inputs, Tree root, List<Tree> fromPackages) throws IOException {
        var debian = new HashSet<Content>();
        fromPackages.forEach(tree -> debian.addAll(tree.files().values()));
        var local = inputs.packages().stream().filter(LockedPackage::local).toList();
        packages.unpackAll(local).forEach(deb -> deb.files().files().values().forEach(debian::remove));
        return root.filter(
                path -> root.nodes().get(path) instanceof Node.File file && !debian.contains(file.content()));
    }

    private boolean isUpToDate(Inputs inputs, Path image) throws IOException {
        var stamp = store.findBlob(inputs.key(image, signing.keys(), compression));
        return stamp.isPresent()
                && stamps(image).equals(new String(stamp.orElseThrow().bytes(), UTF_8));
    }

    private static String stamps(Path image) throws IOException {
        var stamps = new StringBuilder();
        for (var name : List.of(IMAGE_NAME, ManifestAndSbom.MANIFEST_NAME, ManifestAndSbom.SBOM_NAME)) {
            var file = image.resolveSibling(name);
            stamps.append(Files.exists(file) ? FileStamp.of(file) : "none");
        }
        return stamps.toString();
    }

    private Content probeModel() throws IOException {
        return Content.of(store.blob(CacheKey.of("probe", ProbeModel.class), out -> out.write(ProbeModel.gguf()))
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
