package onebit.os.image.runtime;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Failed;
import onebit.os.base.Text;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import org.apache.commons.lang3.StringUtils;

/** Runs the locked JVM on an image's own C libraries, which also proves that the two fit. */
record JvmSandbox(Toolbox tools, Path root, Path work) {
    /** The packages that the JVM links to. */
    static final List<String> LIBRARIES = List.of("libc6", "libgcc-s1", "libstdc++6", "zlib1g");

    static JvmSandbox of(List<LockedPackage> libraries, Packages packages, Store store) throws IOException {
        var sandbox = new JvmSandbox(packages.toolbox(Tools.BUILD), store.scratchFolder(), store.scratchFolder());
        sandbox.add(Packages.merged(packages.unpackAll(libraries))
                .filter(path -> path.startsWith("/usr/lib"))
                .edit()
                .folder("/etc")
                .build());
        return sandbox;
    }

    void add(Tree files) throws IOException {
        HostFolder.write(files, root);
    }

    /** Runs the JVM in {@code home} with arguments that are separated by spaces. It may write to /work. */
    void java(String home, String arguments) throws IOException {
        var result = tools.sandboxOf(root)
                .writable(work, "/work")
                .attempt(List.of(StringUtils.split(home + "/bin/java " + arguments)));
        if (result.status() != 0) {
            throw new Failed(
                    "the box's Java runtime ended with status %d:%s"
                            .formatted(result.status(), Text.tail(result.output(), 10)),
                    "if it lacks a library or a version of one, run `1bit-os lock`; otherwise check that the cache's disk has room");
        }
    }
}
