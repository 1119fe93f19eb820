package onebit.os.image;

import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.board.Board;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.toml.Located;
import onebit.os.tree.Content;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * The Linux kernel, as the image uses it.
 *
 * @param rootFiles the chosen modules and firmware
 * @param microcode the archive that goes before the initrd
 */
record LinuxKernel(String version, Content vmlinuz, Tree rootFiles, Content microcode, Content initrd) {
    private static final String MODULES = "/usr/lib/modules";

    /** A path in the cache entry, which also holds the files that go into the root. */
    private static final String FOR_INITRD = "/boot/initrd";

    private static final String FOR_MICROCODE = "/boot/microcode";
    private static final Board.Microcode MICROCODE = Board.BUILT_IN.microcode();

    static LinuxKernel prepare(Store store, Packages packages, Inputs inputs, ModuleChoice added) throws IOException {
        var files = chooseFiles(store, packages, inputs, added);
        var tools = packages.lock().set(Tools.BUILD.setName());
        var modules = files.moved(FOR_INITRD, TreePath.ROOT);
        var date = inputs.identity().date();
        var initrd = store.blob(
                CacheKey.of("initrds", LinuxKernel.class, modules, Packages.hashes(tools), inputs.init(), date),
                out -> Initrd.pack(Packages.merged(packages.unpackAll(tools)), modules, inputs.init(), date)
                        .copyTo(out));
        return new LinuxKernel(
                versionIn(files),
                files.require("/boot/vmlinuz"),
                files.edit().remove("/boot").build(),
                Microcode.archive(files.require(FOR_MICROCODE), MICROCODE, date),
                Content.of(initrd.bytes()));
    }

    private static Tree chooseFiles(Store store, Packages packages, Inputs inputs, ModuleChoice added)
            throws IOException {
        var definition = inputs.definition();
        var removals = definition.image().modules().stream()
                .filter(entry -> entry.value().startsWith("-"))
                .toList();
        var initrdModules = BasePackageSet.adjusted(BasePackageSet.SET.initrdModules(), removals);
        var general =
                BasePackageSet.adjusted(added.general() ? BasePackageSet.SET.generalModules() : List.of(), removals);
        var modules = BasePackageSet.adjusted(
                BasePackageSet.SET.modules(), definition.image().modules());
        var firmware = BasePackageSet.adjusted(
                BasePackageSet.SET.firmware(), definition.image().firmware());
        var depmod = inputs.tools().stream()
                .filter(tool -> tool.name().contains("kmod"))
                .toList();
        var key = CacheKey.of(
                "kernel",
                LinuxKernel.class,
                sourcesOf(inputs.packages(), store, packages),
                Packages.hashes(depmod),
                initrdModules,
                modules,
                general,
                added,
                firmware,
                MICROCODE,
                definition.image().kernel());
        return PackedTree.read(store.folder(key, target -> {
            var shipped = Packages.merged(packages.unpackAll(inputs.packages()));
            var version = versionIn(shipped);
            requireMadeFor(version, added.files());
            var available = new Modules(
                    shipped.edit().overlay(added.files()).build(), MODULES + "/" + version, store.scratchFolder());
            var toolbox = packages.toolbox(Tools.BUILD);
            // A user's own Linux kernel has had its config checked, so it may lack any driver that the definition does
            // not name.
            Predicate<Located> wanted = entry -> definition.image().kernel().isEmpty()
                    || definition.image().modules().contains(entry)
                    || available.has(entry);
            var required = Stream.of(initrdModules, modules, available.outOfTree())
                    .flatMap(List::stream)
                    .filter(wanted);
            var ifThere = Stream.concat(general.stream(), ModuleChoice.namesIn(shipped).stream())
                    .filter(available::has);
            var all = Stream.of(required, ifThere, added.loadedAtBoot().stream())
                    .flatMap(entries -> entries)
                    .toList();
            var vmlinuz = shipped.find(MODULES + "/" + version + "/vmlinuz")
                    .orElseGet(() -> shipped.require("/boot/vmlinuz-" + version));
            var forInitrd =
                    available.choose(initrdModules.stream().filter(wanted).toList(), toolbox);
            var files = available
                    .choose(all, toolbox)
                    .edit()
                    .overlay(Firmware.choose(shipped, firmware))
                    .overlay(forInitrd.moved(TreePath.ROOT, FOR_INITRD))
                    .file("/boot/vmlinuz", vmlinuz)
                    .file(FOR_MICROCODE, Microcode.find(shipped, MICROCODE));
            PackedTree.write(files.build(), target);
        }));
    }

    /** A hash of the packages' Linux kernel, modules and firmware, which most package changes leave the same. */
    private static String sourcesOf(List<LockedPackage> locked, Store store, Packages packages) throws IOException {
        var hash = store.blob(CacheKey.of("hashes", LinuxKernel.class, Packages.hashes(locked)), out -> {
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

    private static String versionIn(Tree tree) {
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
