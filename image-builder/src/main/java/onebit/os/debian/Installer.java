package onebit.os.debian;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import onebit.os.base.Lazy;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.format.erofs.Extents;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Node;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.IORunnable;

/**
 * Installs packages with the real dpkg, and keeps the resulting tree in the store. The base set goes first, and its
 * tree is kept too, so that a change to the user's own packages installs only those.
 */
public record Installer(Store store, Packages packages) {
    /**
     * All the inputs that determine an installed tree.
     *
     * @param baseNames what every image asks for; the packages that these do not need are the user's own
     * @param baseSysusers sysusers.d files, by name, whose accounts are made after the base set
     * @param ownSysusers those whose accounts are made last
     * @param ids the system accounts whose ids are set by name
     */
    public record Plan(
            List<LockedPackage> packages,
            List<String> baseNames,
            ExcludedPaths trim,
            SortedMap<String, Content> baseSysusers,
            SortedMap<String, Content> ownSysusers,
            SortedMap<String, Integer> ids) {}

    /** Files that differ from one install to the next, or that every box must make for itself. */
    private static final Globs LEFTOVERS = Globs.of(
            "/etc/{machine-id,hostname,hosts,.pwd.lock,passwd-,group-,shadow-,gshadow-,subuid-,subgid-}",
            "/etc/ssh/ssh_host_*",
            "/etc/ssl/{private,certs}/ssl-cert-snakeoil.*",
            "/usr/sbin/policy-rc.d",
            "/var/cache/ldconfig/aux-cache",
            "/var/{cache/debconf,lib/dpkg}/*-old",
            "/var/lib/dbus/machine-id",
            "/var/lib/systemd/random-seed",
            "/var/log/{alternatives,dpkg,fontconfig,nginx/*}.log");

    /** These are stored in the cache entry itself, like small files. Otherwise each build would open every package. */
    private static final Globs READ_BY_EVERY_BUILD = Globs.of("/usr/lib/systemd/{boot,system}/**");

    public boolean isCached(Plan plan) {
        return store.has(key(plan));
    }

    /**
     * dpkg keeps one core busy, and the two callbacks let the caller use the others. They are not called when the store
     * has the result.
     *
     * @param unpacked is given each package's files as soon as they are known
     * @param meanwhile runs once dpkg has been given its packages, while it sets them up
     */
    public Tree install(Plan plan, Consumer<Tree> unpacked, IORunnable meanwhile) throws IOException {
        return install(key(plan), plan, unpacked, meanwhile);
    }

    public Tree install(Plan plan) throws IOException {
        return install(plan, _ -> {}, IORunnable.noop());
    }

    /** Runs the scripts of the user's own packages once more, and gives the paths that then differ. */
    public List<String> pathsThatVary(Plan plan) throws IOException {
        var first = install(plan).nodes();
        var second = install(
                        CacheKey.of(
                                "installed", Installer.class, UUID.randomUUID().toString()),
                        plan,
                        _ -> {},
                        IORunnable.noop())
                .nodes();
        return Stream.concat(first.keySet().stream(), second.keySet().stream())
                .filter(path -> !Objects.equals(first.get(path), second.get(path)))
                .distinct()
                .sorted()
                .toList();
    }

    /** Whether there is a package that the base set does not need. */
    public boolean hasOwnPackages(Plan plan) throws IOException {
        var key = CacheKey.of("hashes", Installer.class, Packages.hashes(plan.packages()), plan.baseNames());
        var answer = store.blob(
                key, out -> out.write(Stage.of(plan, packages).own().rounds().isEmpty() ? 0 : 1));
        return answer.bytes()[0] == 1;
    }

    /**
     * Runs a script in the plan's installed tree with {@code files} laid over it, and then the dpkg triggers that the
     * script has activated. The result has what they wrote, and not the files themselves.
     */
    public Tree process(Plan plan, Tree installed, Tree files, String script) throws IOException {
        var input = installed.edit().overlay(files).build();
        var known = new Lazy<>(() -> contentsOf(Stream.of(input, installed)));
        var folder = store.folder(CacheKey.of("installed", Installer.class, key(plan), files, script), target -> {
            var forScript = Tree.builder().file("/last.sh", script);
            // Only the user's own packages need owners.so, so an image with none of them needs no compiler.
            if (packages.unpackAll(Stage.of(plan, packages).own().packages()).stream()
                    .anyMatch(Deb::hasScripts)) {
                forScript.file("/owners.so", OwnersLibrary.compile(store, packages));
            }
            var stage = new Stage(List.of(), plan.trim(), forScript.build());
            var made = store.scratchFolder();
            run(stage, Optional.of(input), _ -> {}, IORunnable.noop(), known, made);
            var tree = withoutLeftovers(read(made, known), plan).edit();
            for (var file : files.files().keySet()) {
                var path = input.resolve(file);
                tree.remove(path);
                Optional.ofNullable(installed.nodes().get(path)).ifPresent(node -> tree.put(path, node));
            }
            GeneratedSecrets.requireNone(tree.build(), known.get().keySet());
            PackedTree.write(tree.build(), target, known.get()::containsKey);
        });
        return read(folder, known);
    }

    private Tree install(CacheKey result, Plan plan, Consumer<Tree> unpacked, IORunnable meanwhile) throws IOException {
        var shipped = new Lazy<>(() -> contentsOf(packages.unpackAll(plan.packages())));
        var folder = store.folder(result, target -> {
            var stages = Stage.of(plan, packages);
            var base = stages.base();
            var own = stages.own();
            var key = CacheKey.of(
                    "base-installed",
                    Installer.class,
                    inputsOf(plan),
                    Packages.hashes(base.packages()),
                    base.forInstallScript());
            var ofBase = new Lazy<>(() -> contentsOf(packages.unpackAll(base.packages())));
            // The tools first, since dpkg and xz wait for them.
            Stream.of(packages.lock().set(Tools.BUILD.setName()), base.packages(), own.packages())
                    .flatMap(List::stream)
                    .forEach(packages::unpack);
            var tree = read(
                    store.folder(key, made -> run(base, Optional.empty(), unpacked, meanwhile, ofBase, made)), ofBase);
            if (!own.isEmpty()) {
                var made = store.scratchFolder();
                run(own, Optional.of(tree), unpacked, meanwhile, shipped, made);
                tree = read(made, shipped);
            }
            finish(tree, plan, shipped.get(), target);
        });
        return read(folder, shipped);
    }

    private void run(
            Stage stage,
            Optional<Tree> from,
            Consumer<Tree> unpacked,
            IORunnable meanwhile,
            Lazy<Map<Sha256, Content>> shipped,
            Path target)
            throws IOException {
        int count = stage.packages().size();
        Progress.step(
                count == 0
                        ? "Running the packages' tools on the overlays' files"
                        : "Installing " + Text.count(count, from.isEmpty() ? "package" : "more package"));
        try (var dpkg = Dpkg.start(store, packages, stage, from, unpacked);
                var packer = new PackedTree.Packer(target, shipped.get()::containsKey)) {
            meanwhile.run();
            packer.finish(dpkg.finish(packer::add));
        }
    }

    // Logs are emptied, since they contain the build's time. They are not deleted, since a service may not be allowed
    // to create its log.
    private static Tree withoutLeftovers(Tree made, Plan plan) throws IOException {
        var tree = made.filter(path -> !LEFTOVERS.matches(path) && !plan.trim().drops(path));
        var emptied = tree.edit();
        tree.below("/var/log").forEach((path, node) -> {
            if (node instanceof Node.File && path.endsWith(".log")) {
                emptied.put(path, new Node.File(node.meta(), Content.of("")));
            }
        });
        if (tree.nodes().get(JavaTrustStore.PATH) instanceof Node.File file) {
            emptied.put(
                    JavaTrustStore.PATH,
                    new Node.File(
                            file.meta(),
                            Content.of(
                                    JavaTrustStore.withoutDates(file.content().bytes()))));
        }
        return emptied.build();
    }

    private static void finish(Tree made, Plan plan, Map<Sha256, Content> shipped, Path target) throws IOException {
        var tree = withoutLeftovers(made, plan);
        GeneratedSecrets.requireNone(tree, shipped.keySet());
        var elsewhere = new HashSet<>(shipped.keySet());
        tree.files().forEach((path, content) -> {
            if (!Extents.keeps(content) || READ_BY_EVERY_BUILD.matches(path)) {
                elsewhere.remove(content.sha256());
            }
        });
        PackedTree.write(Accounts.withStableIds(tree, plan.ids()), target, elsewhere::contains);
    }

    // Packages are opened lazily: usually every file's extents are cached, and none has to be opened.
    private static Tree read(Path folder, Lazy<Map<Sha256, Content>> shipped) throws IOException {
        return PackedTree.read(
                folder,
                (size, sha256) -> new Content(
                        size,
                        sha256,
                        () -> requireNonNull(shipped.get().get(sha256)).open()));
    }

    private CacheKey key(Plan plan) {
        return CacheKey.of(
                "installed",
                Installer.class,
                inputsOf(plan),
                Packages.hashes(plan.packages()),
                plan.baseNames(),
                plan.baseSysusers(),
                plan.ownSysusers(),
                plan.ids());
    }

    /** The inputs that every stage depends on, other than its packages. */
    private List<Object> inputsOf(Plan plan) {
        return List.of(
                Packages.hashes(packages.lock().set(Tools.BUILD.setName())),
                packages.lock().date(),
                plan.trim());
    }

    private static Map<Sha256, Content> contentsOf(List<Deb> debs) {
        return contentsOf(debs.stream().map(Deb::files));
    }

    private static Map<Sha256, Content> contentsOf(Stream<Tree> trees) {
        var contents = new HashMap<Sha256, Content>();
        trees.forEach(tree -> tree.files().values().forEach(content -> contents.put(content.sha256(), content)));
        return contents;
    }
}
