package onebit.os.image.runtime;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.base.Hashable;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * The box's program with what runs it. dpkg does not install the runtime's package, so it brings no dependency and no
 * script, and a Java package that the user adds is a separate, whole one.
 *
 * @param libraries the image's packages that the JVM links to
 */
public record BoxRuntime(BoxProgram program, LockedPackage jre, List<LockedPackage> libraries, Instant date)
        implements Hashable {
    public static final String HOME = "/usr/lib/1bit-os/java";

    public static BoxRuntime of(Lock lock, List<LockedPackage> image, Store store) throws IOException {
        return new BoxRuntime(
                BoxProgram.read(store),
                jreOf(lock),
                image.stream()
                        .filter(locked -> JvmSandbox.LIBRARIES.contains(locked.name()))
                        .toList(),
                lock.date());
    }

    public static LockedPackage jreOf(Lock lock) {
        return lock.set(Tools.JAVA.setName()).stream()
                .filter(locked -> locked.name().equals("openjdk-" + LinkedRuntime.RELEASE + "-jre-headless"))
                .findFirst()
                .orElseThrow(() -> new BadInput("the lock has no Java runtime for the box", "run `1bit-os lock`"));
    }

    public Tree rootFiles(Store store, Packages packages) throws IOException {
        return PackedTree.read(store.folder(CacheKey.of("java", BoxRuntime.class, this), target -> {
            var sandbox = JvmSandbox.of(libraries, packages, store);
            var files = linkedRuntime(store, packages)
                    .edit()
                    .file(
                            HOME + "/" + BoxProgram.JAR,
                            program.writeJar(sandbox.work().resolve(BoxProgram.JAR)))
                    .file(HOME + "/" + Library.LIST, program.libraryList());
            sandbox.add(files.build());
            PackedTree.write(
                    files.file(HOME + ClassArchive.PATH, ClassArchive.dump(sandbox, date))
                            .build(),
                    target);
        }));
    }

    private Tree linkedRuntime(Store store, Packages packages) throws IOException {
        return PackedTree.read(store.folder(CacheKey.of("java", LinkedRuntime.class, jre.sha256()), target -> {
            var debian = packages.unpack(jre).runOrAwait().files();
            var licence = "/usr/share/doc/" + jre.name() + "/copyright";
            var files = LinkedRuntime.link(debian, JvmSandbox.of(libraries, packages, store))
                    .moved(TreePath.ROOT, HOME)
                    .edit()
                    .file(licence, debian.require(licence));
            PackedTree.write(files.build(), target);
        }));
    }

    /** A package counts by its hash, whichever lock names it. */
    @Override
    public Object hashedParts() {
        return List.of(program, jre.sha256(), Packages.hashes(libraries), date);
    }
}
