package onebit.os.vmtests;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.debian.XattrDump;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.disk.Layout;
import onebit.os.format.Tar;
import onebit.os.image.BasePackageSet;
import onebit.os.image.DiskImage;
import onebit.os.image.Project;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.Trees;
import onebit.os.toml.TomlTable;
import onebit.os.tree.Globs;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/**
 * An image beside what dpkg, as the real root and with no fakeroot, makes of the original packages.
 *
 * @param expected by path: the mode, the owner, the attributes and any link
 */
record RootDpkg(SortedMap<String, String> expected, SortedMap<String, String> found) {
    /** Left out of an image on purpose, moved, or replaced by the built-in overlays. */
    private static final Globs DIFFERENT_BY_DESIGN = Globs.of(
            "/{dev,proc,run,tmp}/**",
            "/{dev,proc,run}",
            "/etc/alternatives/*.gz",
            "/usr/lib/{modules,firmware}/**",
            "/var/{log,lib/dpkg}{,/**}",
            "/var/cache/ldconfig/*",
            "/var/lib/{dbus/machine-id,systemd/random-seed}",
            "/etc/{machine-id,.pwd.lock,*-,ssh/ssh_host_*}",
            "/etc/ssl/{certs,private}/ssl-cert-snakeoil.*",
            "/usr/sbin/policy-rc.d");

    /** What systemd/units.toml takes out. */
    private static boolean isDisabledByDesign(String path) {
        return path.contains(".wants/")
                && TomlTable.read(Places.home().resolve("systemd/units.toml"))
                        .strings("disable", TomlTable.Form.ANY)
                        .contains(TreePath.name(path));
    }

    static RootDpkg of(TestProject built, Path work) throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "the comparison needs the real root");
        var reference = installAsRoot(built, work);
        var dropped = new Globs(BasePackageSet.SET.drop());
        var kept = new Globs(BasePackageSet.SET.keep());
        var expected = describe(reference, work.resolve("passwd"), work.resolve("group"));
        expected.keySet()
                .removeIf(path -> DIFFERENT_BY_DESIGN.matches(path)
                        || expected.get(path).endsWith("-> ssl-cert-snakeoil.pem")
                        || isDisabledByDesign(path)
                        || (dropped.matches(path) && !kept.matches(path)));
        var image = built.image();
        Shared.judge(
                image.getParent(),
                "fsck.erofs --offset=%d --extract=/tmp/etc --path=/etc 1bit-os.raw; cp /tmp/etc/passwd /tmp/etc/group ."
                        .formatted(Layout.ROOT_OFFSET));
        return new RootDpkg(
                expected,
                describe(DiskImage.readRoot(image), image.resolveSibling("passwd"), image.resolveSibling("group")));
    }

    List<String> differences() {
        return expected.entrySet().stream()
                .filter(entry -> !entry.getValue().equals(found.get(entry.getKey())))
                .map(entry -> entry + ", but the image has " + found.get(entry.getKey()))
                .toList();
    }

    private static Tree installAsRoot(TestProject built, Path work) throws IOException {
        var project = Project.read(built.folder.resolve(Definition.FILE_NAME));
        var packages = project.packages(Shared.STORE, Shared.MIRROR);
        var locked = project.imagePackages(EngineKind.STOCK);
        packages.fetch(locked);
        var debs = Files.createDirectories(work.resolve("run/debs"));
        var essential = new ArrayList<LockedPackage>();
        for (var one : locked) {
            // These hold only files that an image chooses from by a list, and take long to unpack.
            if (!one.name().matches("firmware-.*|linux-.*")) {
                Files.copy(packages.file(one), debs.resolve(one.name() + ".deb"));
            }
            if (packages.control(one).get("Essential").equals("yes")
                    || one.name().matches("lib(?!llvm|ggml|llama|z3).*|zlib1g|mawk|openssl-provider.*")) {
                essential.add(one);
            }
        }
        try (var out = Io.buffered(work.resolve("essential.tar"))) {
            Tar.write(new Tar.Archive(Packages.merged(packages.unpackAll(essential)), Map.of()), Shared.DATE, out);
        }
        Files.copy(
                Shared.PACKAGES.toolbox(Tools.BUILD).root().resolve("usr/bin/getfattr"), work.resolve("run/getfattr"));
        Shared.write(work.resolve("run/install"), """
                export PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 SYSTEMD_OFFLINE=1
                mkdir -p /var/lib/dpkg; touch /var/lib/dpkg/status; ln -s mawk /usr/bin/awk
                for device in 'null c 1 3' 'zero c 1 5' 'random c 1 8' 'urandom c 1 9'; do mknod -m 666 /dev/$device; done
                printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
                echo 127.0.1.1 1bit-os.localdomain $(cat /proc/sys/kernel/hostname) >/etc/hosts
                cd /run/debs
                dpkg="dpkg --force-unsafe-io --force-depends --force-confnew"
                for name in base-passwd base-files; do $dpkg --install $name.deb; rm $name.deb; done
                $dpkg --unpack *.deb
                $dpkg --configure --pending
                find / -xdev ! -type l ! -path '/run/*' -print0 | xargs -0 /run/getfattr --absolute-names -d -m - -e hex >/run/xattrs
                """);
        Cli.finish(
                        new ProcessBuilder("unshare", "--mount", "--net", "--pid", "--fork", "sh", "-ec", """
                umask 022
                mkdir ram; mount -t tmpfs -o mode=755 ram ram; tar -C ram -xpf essential.tar; cp -r run ram; mount -t proc proc ram/proc
                chroot ram /bin/sh -e /run/install >log 2>&1 || { tail -n 30 log; exit 1; }
                cp ram/etc/passwd ram/etc/group ram/run/xattrs .
                tar -C ram --one-file-system --exclude=./run -cf root.tar .
                """)
                                .directory(work.toFile()),
                        "")
                .succeeded();
        return XattrDump.applyTo(Trees.ofTar(work.resolve("root.tar")).edit(), Files.readString(work.resolve("xattrs")))
                .build();
    }

    /** Owners by name, since an image gives system accounts ids of its own. */
    private static SortedMap<String, String> describe(Tree tree, Path passwd, Path group) throws IOException {
        var users = names(passwd);
        var groups = names(group);
        var described = new TreeMap<String, String>();
        Trees.comparable(tree).forEach((path, node) -> {
            var meta = node.meta();
            var link = switch (node) {
                // deb-systemd-helper writes /lib until systemd is unpacked, which depends on the order of the packages.
                case Node.Symlink symlink -> " -> " + symlink.target().replaceFirst("^/lib/", "/usr/lib/");
                case Node.File file when !file.linkGroup().isEmpty() -> " = " + file.linkGroup();
                default -> "";
            };
            described.put(
                    path,
                    "%o %s:%s %s%s"
                            .formatted(
                                    node.type() | meta.mode(),
                                    users.get(meta.uid()),
                                    groups.get(meta.gid()),
                                    meta.xattrs(),
                                    link));
        });
        return described;
    }

    private static Map<Integer, String> names(Path file) throws IOException {
        return Files.readAllLines(file).stream()
                .map(line -> line.split(":", -1))
                .collect(Collectors.toMap(row -> Integer.valueOf(row[2]), row -> row[0]));
    }
}
