package onebit.os.image;

import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.definition.Located;
import onebit.os.pins.LockedPackage;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * The kernel, as the image uses it.
 *
 * @param rootFiles the chosen modules and firmware
 */
record Kernel(String version, Content vmlinuz, Tree rootFiles, Content initrd) {
    private static final String MODULES = "/usr/lib/modules";

    static Kernel prepare(Store store, Packages packages, Inputs inputs) throws IOException {
        var definition = inputs.definition();
        var initrdModules = Base.adjusted(
                Base.SET.initrdModules(),
                definition.modules().stream()
                        .filter(entry -> entry.value().startsWith("-"))
                        .toList());
        var modules = Base.adjusted(Base.SET.modules(), definition.modules());
        var firmware = Base.adjusted(Base.SET.firmware(), definition.firmware());
        var tools = packages.lock().set(Tools.BUILD.setName());
        var key = Key.of(
                "kernel",
                Kernel.class,
                sourcesOf(inputs.packages(), store, packages),
                Packages.hashes(tools),
                initrdModules,
                modules,
                firmware,
                definition.kernel(),
                inputs.init(),
                inputs.identity().date());
        var folder = store.folder(key, target -> {
            var shipped = Packages.merged(packages.unpackAll(inputs.packages()));
            var version = versionIn(shipped);
            var available = new Modules(shipped, MODULES + "/" + version, store.scratchFolder());
            var toolbox = packages.toolbox(Tools.BUILD);
            // A kernel of the user's own has had its config checked, and may lack any of the other drivers.
            Predicate<Located> wanted = entry ->
                    definition.kernel().isEmpty() || definition.modules().contains(entry) || available.has(entry);
            var initrd = Initrd.pack(
                    Packages.merged(packages.unpackAll(tools)),
                    available.choose(initrdModules.stream().filter(wanted).toList(), toolbox),
                    inputs.init(),
                    inputs.identity().date());
            var all = Stream.of(initrdModules, modules, available.outOfTree())
                    .flatMap(List::stream)
                    .filter(wanted)
                    .toList();
            var vmlinuz = shipped.find(MODULES + "/" + version + "/vmlinuz")
                    .orElseGet(() -> shipped.require("/boot/vmlinuz-" + version));
            var files = available.choose(all, toolbox).edit().overlay(Firmware.choose(shipped, firmware));
            PackedTree.write(
                    files.file("/boot/vmlinuz", vmlinuz)
                            .file("/boot/initrd", initrd)
                            .build(),
                    target);
        });
        var files = PackedTree.read(folder);
        return new Kernel(
                versionIn(files),
                files.require("/boot/vmlinuz"),
                files.edit().remove("/boot").build(),
                files.require("/boot/initrd"));
    }

    /** Stands for the packages' kernel, modules and firmware, which most changes of packages leave as they are. */
    private static String sourcesOf(List<LockedPackage> locked, Store store, Packages packages) throws IOException {
        var hash = store.blob(Key.of("hashes", Kernel.class, Packages.hashes(locked)), out -> {
            var files = Packages.merged(packages.unpackAll(locked))
                    .filter(path -> Stream.of(MODULES, Firmware.FOLDER, "/boot").anyMatch(path::startsWith));
            out.write(files.hash().bytes());
        });
        return HexFormat.of().formatHex(hash.bytes());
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
