package onebit.os.image;

import java.io.IOException;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Hashable;
import onebit.os.debian.ExcludedPaths;
import onebit.os.debian.Installer;
import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.toml.Located;
import onebit.os.tree.Globs;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;

/**
 * Builds the modules of dkms packages against the locked kernel. They are installed in a root of their own, with the
 * headers and the compiler, and only the modules and the packages' settings go into the image.
 *
 * @param set the lock's packages for that root; empty when the definition has no dkms package
 */
record Dkms(List<LockedPackage> set) implements Hashable {
    static final String SET = "dkms";

    /** A package's name, or the path of its file. */
    private static final Pattern MODULE_PACKAGE = Pattern.compile("(.*/)?[^/_]+-dkms(_[^/]*\\.deb|\\.deb)?");

    private static final Pattern FOR_BUILDING = Pattern.compile("dkms|(.*/)?linux-headers-[^/]*");
    private static final Globs MODULES = Globs.of("/usr/lib/modules/*/{updates,extra}/**.ko*");
    private static final Globs SOURCES = Globs.of("/usr/src{,/**}");

    /** Leaves out sign-file, so that dkms cannot sign the modules with a new random key. */
    private static final ExcludedPaths TRIM = new ExcludedPaths(
            Globs.of("/usr/lib/linux-kbuild-*/scripts/sign-file", "/usr/src/*/scripts/sign-file"),
            Globs.of(),
            List.of());

    /** The entries of a definition's packages that go into the dkms root, and not into the image. */
    static List<String> namedIn(Definition definition) {
        var names = Located.values(definition.image().packages());
        return names.stream().noneMatch(MODULE_PACKAGE.asMatchPredicate())
                ? List.of()
                : names.stream()
                        .filter(MODULE_PACKAGE.asMatchPredicate().or(FOR_BUILDING.asMatchPredicate()))
                        .toList();
    }

    static Dkms of(Project project, List<LockedPackage> image) {
        for (var locked : image) {
            if (locked.name().equals("dkms")) {
                throw new BadInput(
                        "a package brings dkms into the image, where it can build no module",
                        "name the module's own package in `packages`, as NAME-dkms or NAME-dkms_VERSION_all.deb,"
                                + " and take out the package that depends on it");
            }
        }
        if (namedIn(project.definition()).isEmpty()) {
            return new Dkms(List.of());
        }
        project.requireFreshLock(SET);
        return new Dkms(project.lock().set(SET));
    }

    List<LockedPackage> modulePackages() {
        return set.stream().filter(locked -> locked.name().endsWith("-dkms")).toList();
    }

    /** The modules, and the files of their packages that are not sources. */
    Tree build(Store store, Packages packages) throws IOException {
        if (set.isEmpty()) {
            return Tree.EMPTY;
        }
        return PackedTree.read(store.folder(CacheKey.of("kernel", Dkms.class, this), target -> {
            var plan =
                    new Installer.Plan(set, List.of("mawk"), TRIM, new TreeMap<>(), new TreeMap<>(), new TreeMap<>());
            var root = new Installer(store, packages).install(plan);
            for (var locked : modulePackages()) {
                requireBuilt(locked, root, packages);
            }
            var settings = Packages.merged(packages.unpackAll(modulePackages()))
                    .filter(path -> path.matches("/(etc|usr)/.+") && !SOURCES.matches(path));
            PackedTree.write(
                    root.filter(MODULES::matches).edit().overlay(settings).build(), target);
        }));
    }

    // dkms skips a module that excludes this Linux kernel, and its package still installs without an error.
    private static void requireBuilt(LockedPackage locked, Tree root, Packages packages) throws IOException {
        var sources = packages.unpack(locked).await().files().files().keySet().stream()
                .filter(Globs.of("/usr/src/*/dkms.conf")::matches)
                .map(path -> path.split("/", -1)[3])
                .toList();
        var built = root.below("/var/lib/dkms").keySet().stream()
                .filter(Globs.of("/var/lib/dkms/*/*/*/*/module/*.ko*")::matches)
                .map(path -> path.split("/", -1))
                .map(names -> names[4] + "-" + names[5])
                .toList();
        if (sources.isEmpty() || !built.containsAll(sources)) {
            throw new BadInput(
                    "dkms built no module of %s for the locked kernel".formatted(locked.name()),
                    "use a version of it that supports this kernel; for a kernel of your own,"
                            + " add its linux-headers .deb to `packages`");
        }
    }

    @Override
    public Object hashedParts() {
        return Packages.hashes(set);
    }
}
