package onebit.os.debian;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.IoErrors;
import onebit.os.base.Lazy;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.WebClient;
import onebit.os.base.Workers;
import onebit.os.format.Compression;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;

/** The packages of one lock: downloaded, and unpacked once for each hash. */
public final class Packages {
    private static final int PARALLEL_DOWNLOADS = 6;
    private static final int WORTH_A_PROCESS = 256 * 1024;

    private static final String IF_MISSING = "mirrors drop old files; run `1bit-os lock` for today's packages"
            + " (with no definition of your own, `1bit-os init .` first)"
            + "\n   or: to keep these versions, set ONEBIT_OS_FILES to the downloads/ of a cache that has them,"
            + " or try another --mirror";

    private final Store store;
    private final Mirror mirror;
    private final Lock lock;
    private final Path localFolder;
    private final Workers workers;
    private final Set<Sha256> fetched = ConcurrentHashMap.newKeySet();
    private final ConcurrentMap<Sha256, Task<Deb>> unpacked = new ConcurrentHashMap<>();
    private final ConcurrentMap<Tools, Lazy<Toolbox>> toolboxes = new ConcurrentHashMap<>();

    /** The paths of local packages are relative to {@code localFolder}. */
    public Packages(Store store, Mirror mirror, Lock lock, Path localFolder, Workers workers) {
        this.store = store;
        this.mirror = mirror;
        this.lock = lock;
        this.localFolder = localFolder;
        this.workers = workers;
        if (!mirror.offline() && !store.hasDownloads()) {
            // On a first build, load the HTTP client in the background while the inputs are still being read.
            Task.start(() -> WebClient.load());
        }
    }

    public Lock lock() {
        return lock;
    }

    /** Makes sure that each package's file is here and has its locked hash. */
    public synchronized void fetch(Collection<LockedPackage> wanted) throws IOException {
        var unchecked = wanted.stream()
                .filter(locked -> !fetched.contains(locked.sha256()))
                .distinct()
                .toList();
        requireLocalFilesUnchanged(unchecked);
        var missing = Workers.perCore()
                .map(
                        unchecked,
                        locked -> download(locked).isAt(file(locked)) ? List.<LockedPackage>of() : List.of(locked))
                .stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparingLong(LockedPackage::size).reversed())
                .toList();
        if (!missing.isEmpty()) {
            downloadAll(missing);
        }
        unchecked.forEach(locked -> fetched.add(locked.sha256()));
    }

    public void requireLocalFilesUnchanged(Collection<LockedPackage> wanted) throws IOException {
        for (var locked : wanted) {
            if (locked.local() && !download(locked).isAt(file(locked))) {
                throw new BadInput(
                                Files.exists(file(locked))
                                        ? "%s has SHA-256 %s, but the lock says %s"
                                                .formatted(file(locked), Sha256.of(file(locked)), locked.sha256())
                                        : "the local package %s is not there".formatted(file(locked)),
                                "put the locked file back, or run `1bit-os lock`")
                        .causedBy(Cause.PIN_MISMATCH);
            }
        }
    }

    /** Starts to unpack a package in the background, unless that is done or under way. */
    public Task<Deb> unpack(LockedPackage locked) {
        return unpacked.computeIfAbsent(
                locked.sha256(),
                sha256 -> workers.start(() -> Deb.open(store.folder(
                        CacheKey.of("packages", Deb.class, sha256),
                        folder -> read(locked, deb -> {
                            Deb.unpack(deb, folder, decompressorFor(locked));
                            return folder;
                        })))));
    }

    public List<Deb> unpackAll(List<LockedPackage> wanted) throws IOException {
        var tasks = wanted.stream().map(this::unpack).toList();
        var debs = new ArrayList<Deb>();
        for (var task : tasks) {
            debs.add(task.runOrAwait());
        }
        return debs;
    }

    /** The files of some packages, as unpacking them in order over a merged /usr gives, with no script run. */
    public static Tree merged(List<Deb> debs) {
        var tree = Tree.builder();
        Stream.of("bin", "sbin", "lib", "lib64").forEach(name -> tree.symlink("/" + name, "usr/" + name));
        debs.forEach(deb -> tree.overlay(deb.files()));
        return tree.build();
    }

    public Stanza control(LockedPackage locked) throws IOException {
        return read(locked, Deb::controlOf);
    }

    public Toolbox toolbox(Tools tools) throws IOException {
        return toolboxes
                .computeIfAbsent(tools, _ -> new Lazy<>(() -> makeToolbox(tools)))
                .get();
    }

    /** Stands for these packages in a cache key. */
    public static List<Sha256> hashes(List<LockedPackage> packages) {
        return packages.stream().map(LockedPackage::sha256).toList();
    }

    // Unpacking is most of a clean build, and liblzma is about three times as fast as XZ for Java.
    private Deb.Decompressor decompressorFor(LockedPackage locked) {
        if (locked.size() < WORTH_A_PROCESS || locked.sets().contains(Tools.BUILD.setName()) || !has(Tools.BUILD)) {
            return Compression::open;
        }
        return (name, in) -> name.endsWith(".xz")
                ? toolbox(Tools.BUILD).sandbox().filter(in, "xz", "--decompress", "--threads=1", "--memlimit=300MiB")
                : Compression.open(name, in);
    }

    private boolean has(Tools tools) {
        return lock.set(tools.setName()).stream()
                .map(LockedPackage::name)
                .toList()
                .containsAll(tools.packages());
    }

    private Toolbox makeToolbox(Tools tools) throws IOException {
        // QEMU is started from a shell, so add BusyBox, which every lock has among its build tools.
        var set = lock.packages().stream()
                .filter(locked -> locked.sets().contains(tools.setName())
                        || (tools == Tools.VM && locked.name().equals("busybox-static")))
                .toList();
        if (!has(tools)) {
            throw new BadInput("the lock lacks some of the " + tools.setName(), "run `1bit-os lock`");
        }
        return new Toolbox(store.folder(CacheKey.of("tools", Packages.class, hashes(set)), folder -> {
            fetch(set);
            var manuals = Globs.of("/usr/share/{doc,info,locale,man}/**");
            var tree = merged(unpackAll(set))
                    .filter(path -> !manuals.matches(path))
                    .edit()
                    .file("/etc/passwd", "root:x:0:0:root:/root:/bin/sh\n")
                    .file("/etc/group", "root:x:0:\n")
                    // A mount point for the host's resolv.conf.
                    .file("/etc/resolv.conf", "");
            HostFolder.write(tree.build(), folder);
        }));
    }

    private <T> T read(LockedPackage locked, IOFunction<Path, T> reader) throws IOException {
        if (!fetched.contains(locked.sha256())) {
            fetch(List.of(locked));
        }
        try {
            return reader.apply(file(locked));
        } catch (BadInput e) {
            throw new BadInput(
                    "in the package %s, %s".formatted(locked.path(), e.problem()), "rebuild or remove that package", e);
        } catch (IOException e) {
            if (e instanceof FileSystemException || IoErrors.isDiskFull(e)) {
                throw e;
            }
            throw notAPackage(file(locked), e);
        }
    }

    static BadInput notAPackage(Path file, IOException cause) {
        return new BadInput(
                "%s cannot be read as a Debian package: %s".formatted(file, IoErrors.reason(cause)),
                "get or build that file again",
                cause);
    }

    private void downloadAll(List<LockedPackage> missing) throws IOException {
        var beyondReach = missing.stream()
                .filter(locked -> download(locked).sources().isEmpty())
                .toList();
        if (!beyondReach.isEmpty()) {
            var names = beyondReach.stream().map(LockedPackage::name).sorted().collect(joining(", "));
            throw new Failed(
                    "--offline, and the cache lacks %d of the locked packages: %s"
                            .formatted(beyondReach.size(), StringUtils.abbreviate(names, 200)),
                    "run the command once without --offline");
        }
        long total = missing.stream().mapToLong(LockedPackage::size).sum();
        try (var meter = Progress.meter("Downloading " + Text.count(missing.size(), "package"), total)) {
            new Workers(PARALLEL_DOWNLOADS).map(missing, locked -> {
                download(locked).saveTo(file(locked), meter, Optional.of(IF_MISSING));
                return locked;
            });
        }
    }

    private Download download(LockedPackage locked) {
        return new Download(
                locked.name() + " " + locked.version(),
                locked.size(),
                locked.sha256(),
                locked.local()
                        ? List.of()
                        : mirror.sources(locked.path(), locked.listed().orElse(lock.date()), locked.sha256()));
    }

    public Path file(LockedPackage locked) {
        return locked.local() ? localFolder.resolve(locked.path()) : store.download(locked.sha256());
    }
}
