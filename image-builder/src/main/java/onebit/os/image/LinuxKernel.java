package onebit.os.image;

import java.io.IOException;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * The Linux kernel, as the image uses it.
 *
 * @param rootFiles the chosen modules and firmware
 * @param microcode the archive that goes before the initrd
 */
record LinuxKernel(String version, Content vmlinuz, Tree rootFiles, Content microcode, Content initrd) {

    static LinuxKernel prepare(Store store, Packages packages, Inputs inputs, ModuleChoice added) throws IOException {
        var files = new KernelFiles(inputs, added).choose(store, packages);
        var tools = packages.lock().set(Tools.BUILD.setName());
        var modules = files.moved(KernelFiles.FOR_INITRD, TreePath.ROOT);
        var date = inputs.identity().date();
        var initrd = store.blob(
                CacheKey.of("initrds", LinuxKernel.class, modules, Packages.hashes(tools), inputs.init(), date),
                out -> Initrd.pack(Packages.merged(packages.unpackAll(tools)), modules, inputs.init(), date)
                        .copyTo(out));
        return new LinuxKernel(
                KernelFiles.versionIn(files),
                files.require("/boot/vmlinuz"),
                files.edit().remove("/boot").build(),
                Microcode.archive(files.require(KernelFiles.FOR_MICROCODE), KernelFiles.MICROCODE, date),
                Content.of(initrd.bytes()));
    }
}
