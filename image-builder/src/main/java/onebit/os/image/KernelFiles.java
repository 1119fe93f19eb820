package onebit.os.image;

import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.board.Board;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.toml.Located;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Chooses an image's modules and firmware from its packages. The result also has the boot files, under /boot. */
final class KernelFiles {
    static final String FOR_INITRD = "/boot/initrd";
    static final String FOR_MICROCODE = "/boot/microcode";
    static final Board.Microcode MICROCODE = Board.BUILT_IN.microcode();

    private static final String MODULES = "/usr/lib/modules";

    private final Inputs inputs;
    private final ModuleChoice added;
    private final List<Located> initrdModules;
    private final List<Located> modules;
    private final List<Located> generalModules;
    private final List<Located> firmware;

    KernelFiles(Inputs inputs, ModuleChoice added) {
        this.inputs = inputs;
        this.added = added;
        var image = inputs.definition().image();
        var base = BasePackageSet.SET;
        var removals = image.modules().stream()
                .filter(entry -> entry.value().startsWith("-"))
                .toList();
        initrdModules = BasePackageSet.adjusted(base.initrdModules(), removals);
        modules = BasePackageSet.adjusted(base.modules(), image.modules());
        generalModules = BasePackageSet.adjusted(added.general() ? base.generalModules() : List.of(), removals);
        firmware = BasePackageSet.adjusted(base.firmware(), image.firmware());
    }

    Tree choose(Store store, Packages packages) throws IOException {
        var depmod = inputs.tools().stream()
                .filter(tool -> tool.name().contains("kmod"))
                .toList();
        var key = CacheKey.of(
                "kernel",
                KernelFiles.class,
                sourcesOf(inputs.packages(), store, packages),
                Packages.hashes(depmod),
                initrdModules,
                modules,
                generalModules,
                added,
                firmware,
                MICROCODE,
                inputs.definition().image().kernel());
        return PackedTree.read(store.folder(key, target -> PackedTree.write(fromPackages(store, packages), target)));
    }

    private Tree fromPackages(Store store, Packages packages) throws IOException {
        var shipped = Packages.merged(packages.unpackAll(inputs.packages()));
        var version = versionIn(shipped);
        requireMadeFor(version, added.files());
        var available = new Modules(
                shipped.edit().overlay(added.files()).build(), MODULES + "/" + version, store.scratchFolder());
        var toolbox = packages.toolbox(Tools.BUILD);
        var vmlinuz = shipped.find(MODULES + "/" + version + "/vmlinuz")
                .orElseGet(() -> shipped.require("/boot/vmlinuz-" + version));
        var forInitrd =
                available.choose(required(initrdModules.stream(), available).toList(), toolbox);
        return available
                .choose(forRoot(shipped, available), toolbox)
                .edit()
                .overlay(Firmware.choose(shipped, firmware))
                .overlay(forInitrd.moved(TreePath.ROOT, FOR_INITRD))
                .file("/boot/vmlinuz", vmlinuz)
                .file(FOR_MICROCODE, Microcode.find(shipped, MICROCODE))
                .build();
    }

    private List<Located> forRoot(Tree shipped, Modules available) throws IOException {
        var listed = Stream.of(initrdModules, modules, available.outOfTree()).flatMap(List::stream);
        var ifThere = Stream.concat(generalModules.stream(), ModuleChoice.namesIn(shipped).stream())
                .filter(available::has);
        return Stream.of(required(listed, available), ifThere, added.loadedAtBoot().stream())
                .flatMap(entries -> entries)
                .toList();
    }

    // A user's own kernel has had its config checked, so it may lack any driver that the definition does not name.
    private Stream<Located> required(Stream<Located> listed, Modules available) {
        var image = inputs.definition().image();
        return listed.filter(
                entry -> image.kernel().isEmpty() || image.modules().contains(entry) || available.has(entry));
    }

    /** A hash of the packages' Linux kernel, modules and firmware, which most package changes leave the same. */
    private static String sourcesOf(List<LockedPackage> locked, Store store, Packages packages) throws IOException {
        var hash = store.blob(CacheKey.of("hashes", KernelFiles.class, Packages.hashes(locked)), out -> {
            var files = Packages.merged(packages.unpackAll(locked))
                    .filter(path -> Stream.of(MODULES, Firmware.FOLDER, "/boot").anyMatch(path::startsWith)
                            || ModuleChoice.LOAD_LISTS.matches(path));
            out.write(files.hash().bytes());
        });
        return HexFormat.of().formatHex(hash.bytes());
    }

    private static void requireMadeFor(String version, Tree modules) {
        for (var path : modules.files().keySet()) {
            if (!path.startsWith(MODULES + "/" + version + "/")) {
                throw new BadInput(
                        "the module %s is not for the locked kernel, %s".formatted(path, version),
                        "build it again, or make it a dkms package, which each build compiles");
            }
        }
    }

    static String versionIn(Tree tree) {
        var versions = tree.below(MODULES).keySet().stream()
                .filter(path -> TreePath.name(path).equals("modules.builtin"))
                .map(path -> TreePath.name(TreePath.parent(path)))
                .toList();
        if (versions.size() != 1) {
            throw new BadInput(
                    "an image has one kernel, but its packages hold " + versions,
                    "take the other kernels out of `packages`");
        }
        return versions.getFirst();
    }
}
