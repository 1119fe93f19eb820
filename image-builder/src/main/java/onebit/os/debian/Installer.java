package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Lazy;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.pins.LockedPackage;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Node;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IORunnable;

/** Installs packages with the real dpkg, and keeps the resulting tree in the store. */
public record Installer(Store store, Packages packages) {
    /**
     * All that decides an installed tree.
     *
     * @param sysusers sysusers.d files, by name, whose accounts are made too
     * @param ids the system accounts whose ids are set by name
     */
    public record Plan(
            List<LockedPackage> packages,
            Trim trim,
            SortedMap<String, Content> sysusers,
            SortedMap<String, Integer> ids) {}

    /** Files that differ from one install to the next, or that every box must make for itself. */
    private static final Globs LEFTOVERS = Globs.of(
            "/etc/{machine-id,hostname,.pwd.lock,passwd-,group-,shadow-,gshadow-,subuid-,subgid-}",
            "/etc/ssh/ssh_host_*",
            "/etc/ssl/{private,certs}/ssl-cert-snakeoil.*",
            "/usr/sbin/policy-rc.d",
            "/var/cache/ldconfig/aux-cache",
            "/var/{cache/debconf,lib/dpkg}/*-old",
            "/var/lib/dbus/machine-id",
            "/var/lib/systemd/random-seed",
            "/var/log/{,**/}*.log");

    private static final Pattern PRIVATE_KEY = Pattern.compile("(?m)^-----BEGIN [A-Z ]*PRIVATE KEY-----$");
    private static final int MAX_KEY_FILE_SIZE = 64 * 1024;

    public boolean isCached(Plan plan) {
        return store.has(key(plan));
    }

    /**
     * dpkg keeps one core busy, and the two callbacks let the caller use the others. They are not called when the store
     * has the result.
     *
     * @param unpacked hears of each package's files as soon as they are known
     * @param meanwhile runs once all packages are unpacked, while dpkg sets them up
     */
    public Tree install(Plan plan, Consumer<Tree> unpacked, IORunnable meanwhile) throws IOException {
        var shipped = new Lazy<>(() -> contentsOf(packages.unpackAll(plan.packages())));
        var folder = store.folder(key(plan), target -> {
            Progress.step("Installing " + Text.count(plan.packages().size(), "package"));
            try (var dpkg = Dpkg.start(store, packages, plan, unpacked);
                    var packer = new PackedTree.Packer(target, shipped.get()::containsKey)) {
                meanwhile.run();
                var installed = dpkg.finish(packer::add)
                        .filter(path -> !LEFTOVERS.matches(path) && !plan.trim().drops(path));
                requireNoGeneratedKey(installed, shipped.get());
                var readable = withContents(installed, shipped.get());
                packer.finish(Accounts.withStableIds(
                        readable, plan.ids(), text -> packer.add(IOUtils.toInputStream(text, UTF_8))));
            }
        });
        // Usually every file's extents are in the store, and no package has to be opened.
        return PackedTree.read(
                folder,
                (size, sha256) -> new Content(
                        size,
                        sha256,
                        () -> requireNonNull(shipped.get().get(sha256)).open()));
    }

    private Key key(Plan plan) {
        return Key.of(
                "installed",
                Installer.class,
                Packages.hashes(plan.packages()),
                Packages.hashes(packages.lock().set(Tools.BUILD.setName())),
                packages.lock().date(),
                plan.trim(),
                plan.sysusers(),
                plan.ids());
    }

    private static Map<Sha256, Content> contentsOf(List<Deb> debs) {
        var contents = new HashMap<Sha256, Content>();
        debs.forEach(deb -> deb.files().files().values().forEach(content -> contents.put(content.sha256(), content)));
        return contents;
    }

    private static Tree withContents(Tree tree, Map<Sha256, Content> shipped) {
        return tree.edit()
                .replaceAll((_, node) -> node instanceof Node.File file
                        ? new Node.File(
                                file.meta(),
                                shipped.getOrDefault(file.content().sha256(), file.content()),
                                file.linkGroup())
                        : node)
                .build();
    }

    private static void requireNoGeneratedKey(Tree tree, Map<Sha256, Content> shipped) throws IOException {
        for (var file : tree.files().entrySet()) {
            var content = file.getValue();
            if (!shipped.containsKey(content.sha256())
                    && content.size() < MAX_KEY_FILE_SIZE
                    && PRIVATE_KEY.matcher(content.text()).find()) {
                throw new BadInput(
                        "a package's script made the private key %s, which every box would share"
                                .formatted(file.getKey()),
                        "add that path to `drop` in the definition, and have a unit make the key at boot");
            }
        }
    }
}
