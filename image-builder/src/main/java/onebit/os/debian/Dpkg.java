package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import onebit.os.base.Io;
import onebit.os.format.Tar;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Sandbox;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOFunction;

/**
 * One run of install.sh, which installs into a root in memory under fakeroot. It gets each batch of packages as soon
 * as that is unpacked, so dpkg works while the large ones are still being decompressed.
 */
final class Dpkg implements Closeable {
    private static final String WORK = "/run/1bit-os/work";
    private static final String XATTRS = "/.xattrs";
    private static final int BATCH_BYTES = 12 << 20;
    private static final int MAX_BATCH_PACKAGES = 200;

    /** Their scripts make the users, the folders and the awk that the other essential packages' scripts assume. */
    private static final List<String> FIRST = List.of("base-passwd", "base-files");

    /** The sandbox mounts these itself. What a script may do to them depends on which user runs the build. */
    private static final List<String> MOUNT_POINTS = List.of("/dev", "/proc");

    private final Packages packages;
    private final ExcludedPaths trim;
    private final Consumer<Tree> unpacked;
    private final Path work;
    private final Path log;
    private final Process process;
    private final PrintWriter commands;

    private Dpkg(Packages packages, Stage stage, Consumer<Tree> unpacked, Path work) throws IOException {
        this.packages = packages;
        this.trim = stage.trim();
        this.unpacked = unpacked;
        this.work = work;
        this.log = work.resolve("log");
        var files = Tree.builder().file("/install.sh", Io.resource(Dpkg.class, "install.sh"));
        files.overlay(stage.forInstallScript());
        HostFolder.write(files.build(), work);
        var tools = packages.toolbox(Tools.BUILD);
        this.process = tools.emptySandbox()
                .readOnly(tools.root(), "/run/1bit-os/tools")
                .readOnly(work, WORK)
                .env("SOURCE_DATE_EPOCH", Long.toString(packages.lock().date().getEpochSecond()))
                .start(
                        List.of("/run/1bit-os/tools/usr/bin/busybox", "sh", WORK + "/install.sh"),
                        builder -> builder.redirectError(log.toFile()));
        // A PrintWriter hides the broken pipe after a failed step; finish() reports the failure itself.
        this.commands = new PrintWriter(process.getOutputStream(), true, UTF_8);
    }

    /** Starts dpkg on an earlier stage's result ({@code from}) or an empty root. Returns once every package is sent. */
    static Dpkg start(Store store, Packages packages, Stage stage, Optional<Tree> from, Consumer<Tree> unpacked)
            throws IOException {
        var work = store.scratchFolder();
        // Skip owners.so for the base set: none of its scripts switches user, and a build is faster without the
        // compiler.
        if (from.isPresent() && packages.unpackAll(stage.packages()).stream().anyMatch(Deb::hasScripts)) {
            HostFolder.write(
                    Tree.builder()
                            .file("/owners.so", OwnersLibrary.compile(store, packages))
                            .build(),
                    work);
        }
        var dpkg = new Dpkg(packages, stage, unpacked, work);
        try {
            var rounds = new ArrayDeque<>(stage.rounds());
            if (from.isPresent()) {
                dpkg.restore(from.orElseThrow());
            } else {
                dpkg.bootstrap(rounds.removeFirst());
            }
            for (var round : rounds) {
                dpkg.install(round);
            }
            dpkg.commands.println("finish");
            dpkg.commands.close();
            return dpkg;
        } catch (IOException | RuntimeException e) {
            dpkg.close();
            throw e;
        }
    }

    /** Waits for dpkg and reads the root back, with the owners and modes that fakeroot recorded. */
    Tree finish(IOFunction<InputStream, Content> keep) throws IOException {
        try (var in = new BufferedInputStream(process.getInputStream(), Io.BUFFER_SIZE)) {
            // If the script failed before writing an archive, this reads an empty tree.
            var tree = Tar.read(in, keep).tree();
            IOUtils.consume(in);
            if (Sandbox.exitStatus(process, this::output) != 0) {
                throw DpkgFailure.of(output());
            }
            var root = tree.edit().remove(XATTRS);
            MOUNT_POINTS.forEach(path -> root.put(path, new Node.Folder(Meta.FOLDER)));
            return XattrDump.applyTo(root, tree.require(XATTRS).text()).build();
        }
    }

    private void bootstrap(List<LockedPackage> essential) throws IOException {
        var debs = new ArrayList<Deb>();
        for (var locked : essential) {
            debs.add(trimmed(locked));
        }
        startWith(Packages.merged(debs));
        commands.println("prepare");
        for (var name : FIRST) {
            send(
                    "force",
                    essential.stream()
                            .filter(locked -> locked.name().equals(name))
                            .toList());
        }
        send(
                "force",
                essential.stream()
                        .filter(locked -> !FIRST.contains(locked.name()))
                        .toList());
    }

    private void restore(Tree root) throws IOException {
        startWith(Ownership.without(root));
        Files.writeString(
                work.resolve("restore.sh"), Ownership.script(root.filter(path -> !MOUNT_POINTS.contains(path))));
        commands.println("restore");
    }

    private void startWith(Tree files) throws IOException {
        try (var out = Io.buffered(work.resolve("start.tar"))) {
            Tar.write(
                    new Tar.Archive(files.filter(path -> !MOUNT_POINTS.contains(path)), Map.of()),
                    packages.lock().date(),
                    out);
        }
        commands.println("start");
    }

    private void install(List<LockedPackage> round) throws IOException {
        var batch = new ArrayList<LockedPackage>();
        for (var locked : round) {
            if (batch.size() == MAX_BATCH_PACKAGES
                    || batch.stream().mapToLong(LockedPackage::size).sum() + locked.size() > BATCH_BYTES) {
                send("unpack", batch);
                batch.clear();
            }
            batch.add(locked);
        }
        send("unpack", batch);
        commands.println("configure");
    }

    private void send(String step, List<LockedPackage> batch) throws IOException {
        if (batch.isEmpty() || !process.isAlive()) {
            return;
        }
        for (var locked : batch) {
            var deb = trimmed(locked);
            deb.write(work.resolve(locked.name() + ".deb"), packages.lock().date());
            unpacked.accept(deb.files());
        }
        commands.println(step
                + batch.stream()
                        .map(locked -> " " + WORK + "/" + locked.name() + ".deb")
                        .collect(joining()));
    }

    private Deb trimmed(LockedPackage locked) throws IOException {
        return packages.unpack(locked).await().without(path -> trim.withholds(locked.name(), path));
    }

    private String output() throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }

    @Override
    public void close() throws IOException {
        Sandbox.kill(process);
        Io.deleteTree(work);
    }
}
