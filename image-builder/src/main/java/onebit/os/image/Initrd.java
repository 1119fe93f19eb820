package onebit.os.image;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.stream.Stream;
import onebit.os.format.Cpio;
import onebit.os.format.Elf;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** The initrd: native/init, a static BusyBox, dmsetup, and the Linux modules needed to mount the root. */
final class Initrd {
    private static final String LIBRARIES = "/usr/lib/x86_64-linux-gnu/";
    private static final String LOADER = "/usr/lib64/ld-linux-x86-64.so.2";
    private static final int LEVEL = 9;

    private Initrd() {}

    static Content pack(Tree tools, Tree modules, Content init, Instant date) throws IOException {
        // BusyBox reads depmod's text indexes only.
        var tree = modules.filter(
                        path -> !path.contains("/modules.") || path.matches(".*/modules\\.(alias|dep|builtin)"))
                .edit()
                .symlink("/bin", "usr/bin")
                .symlink("/lib", "usr/lib")
                .symlink("/lib64", "usr/lib64")
                .program("/init", init)
                .program("/usr/bin/busybox", tools.require("/usr/bin/busybox"))
                .symlink("/usr/bin/sh", "busybox")
                .symlink(LOADER, LIBRARIES + TreePath.name(LOADER))
                .put("/dev/console", new Node.Special(Meta.of(0600, 0, 0), Node.CHARACTER_DEVICE, 5, 1));
        Stream.of("/proc", "/sys", "/run", "/esp", "/sysroot").forEach(tree::folder);
        addWithLibraries("/usr/sbin/dmsetup", tools, tree);
        var packed = new ByteArrayOutputStream();
        Cpio.write(tree.build(), date, new ZstdOutputStream(packed, LEVEL));
        return Content.of(packed.toByteArray());
    }

    private static void addWithLibraries(String path, Tree tools, Tree.Builder tree) throws IOException {
        if (tree.get(path).isEmpty()) {
            tree.program(path, tools.require(path));
            for (var library : Elf.of(tools.require(path).bytes()).neededLibraries()) {
                addWithLibraries(LIBRARIES + library, tools, tree);
            }
        }
    }
}
