package onebit.os.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.Zstd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Task;
import onebit.os.channel.ReleaseName;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.definition.EngineKind;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import onebit.os.vmtests.Publisher;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/** What each row does. docs/performance.md says why that is fair. */
final class Rows {
    private static final List<String> ADDED = List.of("htop", "tree", "less", "nano", "jq", "bc", "ed", "time");
    private static final List<String> DESKTOP = List.of("gnome-core", "python3-scipy", "libreoffice-writer");

    private final Path work;
    private final int runs;
    private final Lazy<Ours> ours;
    private final Lazy<Mkosi> peer;
    private final Lazy<FrontEnds> frontEnds;
    private final Lazy<AgainstFirstVersion> firstVersion;

    Rows(Path work, int runs) {
        this.work = work;
        this.runs = runs;
        this.ours = new Lazy<>(() -> built("ours"));
        this.peer = new Lazy<>(() -> new Mkosi(work.resolve("peer"), ours.get().image));
        this.firstVersion = new Lazy<>(() -> new AgainstFirstVersion(work));
        this.frontEnds = new Lazy<>(() -> new FrontEnds(work.resolve("front-ends"), ours.get().image));
    }

    Map<String, IOSupplier<List<Result>>> byName() {
        var rows = new LinkedHashMap<String, IOSupplier<List<Result>>>();
        rows.put("overlay", this::overlay);
        rows.put("clean", this::clean);
        rows.put("boot", this::boot);
        rows.put("size", this::size);
        rows.put("bump", this::bump);
        rows.put("add", this::add);
        rows.put(
                "noop",
                () -> List.of(Result.interleaved("noop", runs, _ -> ours.get().time("build"), null)));
        rows.put("memory", this::memory);
        rows.put("scale", this::scale);
        rows.put("flash", this::flash);
        rows.put("flash-stick", () -> new SlowStick(built("flash-stick")).measure(runs));
        rows.put("delta", this::delta);
        rows.put("releases", () -> new ManyReleases(built("releases")).measure(runs));
        rows.put("test", () -> firstVersion.get().test(runs));
        rows.put("update", () -> firstVersion.get().update(runs));
        rows.put("weekly", () -> firstVersion.get().weekly(runs));
        rows.put("box", () -> new BoxCommands(ours.get(), runs).measure());
        rows.put("commands", this::commands);
        rows.put("model-add", () -> downloads("limited").measure(runs, true));
        rows.put("model-add-unlimited", () -> downloads("unlimited").measure(runs, false));
        rows.put(
                "engine-bump",
                () -> new EngineBumps(
                                new Ours(work.resolve("engine-bump"), work.resolve("cache")),
                                work.resolve("engine-stack"))
                        .measure(runs));
        rows.put("against", () -> new GateVerdicts(built("against"), built("against-slower")).measure(runs));
        for (var row : List.of("request", "token", "swap")) {
            rows.put(row, () -> frontEnds.get().measure(row, runs));
        }
        return rows;
    }

    private ModelDownloads downloads(String name) throws IOException {
        return new ModelDownloads(work.resolve(name), ours.get().image);
    }

    private Ours built(String name) throws IOException {
        var project = new Ours(work.resolve(name), work.resolve("cache"));
        project.time("build");
        return project;
    }

    private List<Result> clean() throws IOException {
        peer.get();
        Result.Side fromDownloads = _ -> {
            ours.get().forgetAllButDownloads();
            return ours.get().time("build");
        };
        return List.of(
                Result.interleaved("clean", runs, fromDownloads, _ -> peer.get().build()));
    }

    // Any changed package voids mkosi's incremental cache, so for it a bump is a clean build.
    private List<Result> bump() throws IOException {
        var project = built("bump");
        peer.get();
        Result.Side bumped = run -> {
            project.bump(run);
            return project.time("build");
        };
        return List.of(Result.interleaved("bump", runs, bumped, _ -> peer.get().build()));
    }

    private List<Result> add() throws IOException {
        var project = built("add");
        project.lock();
        peer.get();
        Result.Side added = run -> {
            project.define(List.of(ADDED.get(run % ADDED.size())));
            return project.lock() + project.time("build");
        };
        return List.of(Result.interleaved(
                "add", runs, added, run -> peer.get().build("--package=" + ADDED.get(run % ADDED.size()))));
    }

    private List<Result> overlay() throws IOException {
        var theirs = peer.get();
        return List.of(Result.interleaved(
                "overlay",
                runs,
                run -> {
                    Shared.write(ours.get().folder.resolve("site/etc/motd"), "run " + run);
                    return ours.get().time("build");
                },
                run -> {
                    Shared.write(theirs.folder.resolve("mkosi.extra/etc/motd"), "run " + run);
                    return theirs.build("--incremental=yes");
                }));
    }

    private List<Result> boot() throws IOException {
        var later = new Result("boot-later", "s", new ArrayList<>(), new ArrayList<>());
        var theirs = peer.get().image;
        return List.of(
                Result.interleaved(
                        "boot",
                        runs,
                        _ -> bootTwice(ours.get().image, later.ours()),
                        _ -> bootTwice(theirs, later.peer())),
                later);
    }

    private double bootTwice(Path image, List<Double> later) throws IOException {
        var spec = VmSpec.of(image, work.resolve("serial.log")).withFaultsAllowed();
        try (var vm = Vm.boot(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), spec)) {
            double first = untilAnswer(vm);
            // What the first boot wrote has to be on the disk. The peer keeps nothing.
            if (image.equals(ours.get().image)) {
                vm.powerOff();
            }
            vm.powerOn();
            later.add(untilAnswer(vm));
            return first;
        }
    }

    private static double untilAnswer(Vm vm) throws IOException {
        vm.awaitHealthy();
        if (!vm.api().ask("m").equals(ProbeModel.answerAfter('m'))) {
            throw new IOException("the engine answered wrongly");
        }
        return vm.uptime().toMillis() / 1000.0;
    }

    private List<Result> size() throws IOException {
        var project = built("size");
        var release = project.release("1");
        return List.of(
                Result.size("size", Files.size(Publisher.file(release, ReleaseName.DISK)), null),
                Result.size("size-uki", Files.size(Publisher.file(release, "efi")), null),
                Result.size(
                        "size-root",
                        DiskImage.read(ours.get().image).rootSize(),
                        peer.get().rootSize()));
    }

    private List<Result> memory() throws IOException {
        var project = new Ours(work.resolve("memory"), work.resolve("memory-cache"));
        var clean = Result.size("memory", peakMemory(project.command("build")), null);
        // A quarter of it is noise, so that it fits the slot.
        writeFiles(project.folder.resolve("site/opt"), 1, 5_000_000_000L);
        var large = Result.size("memory-5gb", peakMemory(project.command("build")), null);
        Io.deleteTree(project.cache);
        Io.deleteTree(project.folder);
        return List.of(clean, large);
    }

    // The launcher execs the JVM, so the process is the builder.
    private static long peakMemory(ProcessBuilder command) throws IOException {
        var process = command.redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        long peak = 0;
        while (process.isAlive()) {
            try {
                var status = Files.readString(Path.of("/proc/" + process.pid() + "/status"));
                peak = Math.max(
                        peak,
                        1024
                                * Long.parseLong(
                                        Objects.toString(StringUtils.substringBetween(status, "VmHWM:", "kB"), "0")
                                                .strip()));
            } catch (IOException _) {
                // It has just ended.
            }
            Task.sleep(Duration.ofMillis(20));
        }
        if (process.exitValue() != 0) {
            throw new IOException(command.command() + " failed");
        }
        return peak;
    }

    private List<Result> scale() throws IOException {
        var project = built("scale");
        var results = new ArrayList<Result>();
        for (int files : List.of(2_000, 20_000)) {
            results.add(Result.interleaved(
                    files == 2_000 ? "scale" : "scale-10x",
                    runs,
                    _ -> {
                        Io.deleteTree(project.folder.resolve("site/opt"));
                        writeFiles(project.folder.resolve("site/opt"), files, 50_000);
                        return project.time("build");
                    },
                    null));
        }
        Io.deleteTree(project.folder.resolve("site/opt"));
        project.define(DESKTOP);
        project.lock();
        project.time("build");
        int count = DiskImage.read(project.image).manifest().packages().size();
        project.forgetAllButDownloads();
        results.add(Result.interleaved("scale-%d-packages".formatted(count), 1, _ -> project.time("build"), null));
        results.addAll(everydayCommands(project, "-large"));
        ours.get().time("build");
        return results;
    }

    private static void writeFiles(Path folder, int count, long size) throws IOException {
        var chunk = new byte[(int) Math.min(size, 1 << 20)];
        var noise = new byte[chunk.length / 4];
        for (int file = 0; file < count; file++) {
            try (var out = Files.newOutputStream(
                    Files.createDirectories(folder.resolve("d" + file / 100)).resolve("f" + file))) {
                for (long left = size; left > 0; left -= chunk.length) {
                    ThreadLocalRandom.current().nextBytes(noise);
                    System.arraycopy(noise, 0, chunk, 0, noise.length);
                    out.write(chunk, 0, (int) Math.min(left, chunk.length));
                }
            }
        }
    }

    private List<Result> flash() throws IOException {
        var out = ours.get().folder.resolve("out");
        ours.get().writeBlockMap();
        Result.Side flash = _ -> {
            Files.deleteIfExists(out.resolve("disk"));
            return ours.get().time("flash", ours.get().image, out.resolve("disk"), "--yes");
        };
        Result.Side copy = _ -> {
            Files.delete(out.resolve("disk"));
            return Result.time(
                    RootSandbox.ofPeers(out).command("bmaptool", "copy", "--bmap", "map", "1bit-os.raw", "disk"));
        };
        var results = new ArrayList<>(List.of(Result.interleaved("flash", runs, flash, copy)));
        for (long gigabytes : List.of(1L, 3L)) {
            writeFiles(out.resolve("model"), 1, gigabytes * 1_000_000_000);
            // Only the header is read, so this passes for a model.
            Files.write(out.resolve("model/d0/f0"), ProbeModel.gguf(), StandardOpenOption.WRITE);
            Files.delete(out.resolve("disk"));
            var config = Shared.write(out.resolve("box.toml"), "models = [\"model/d0/f0\"]");
            long peak = peakMemory(
                    ours.get().command("flash", ours.get().image, out.resolve("disk"), "--yes", "--config", config));
            results.add(Result.size("flash-memory-" + gigabytes + "gb", peak, null));
        }
        return results;
    }

    /** The worst case for a patch: every program of ten packages shifts by a byte, so none of their blocks is the same. */
    private List<Result> delta() throws IOException {
        var project = built("delta");
        project.release("1");
        var bumped = Shared.PROJECT.imagePackages(EngineKind.STOCK).stream()
                .filter(locked -> Ours.BUMPED.contains(locked.name()))
                .toList();
        long changed = 0;
        for (var file :
                Packages.merged(Shared.PACKAGES.unpackAll(bumped)).files().entrySet()) {
            var bytes = file.getValue().bytes();
            if (new String(bytes, ISO_8859_1).startsWith("\177ELF")) {
                var path = Path.of(project.folder.resolve("site") + file.getKey());
                Files.createDirectories(path.getParent());
                Files.write(path, ArrayUtils.addFirst(bytes, (byte) 0));
                changed += Zstd.compress(bytes, 3).length;
            }
        }
        var release = project.release("2");
        long download = 0;
        for (var part : ReleaseName.PARTS) {
            download += Files.size(Publisher.file(release, part + ".from-1.zst"));
        }
        return List.of(
                Result.size("delta", download, changed + Files.size(Publisher.file(release, "efi"))),
                Result.size(
                        "delta-root",
                        Files.size(Publisher.file(release, "root.from-1.zst")),
                        Files.size(Publisher.file(release, "root"))));
    }

    private List<Result> commands() throws IOException {
        var project = built("commands");
        var results = new ArrayList<>(List.of(Result.interleaved("help", runs, _ -> project.time("--help"), null)));
        results.addAll(everydayCommands(project, ""));
        var stack = new TestStack(work.resolve("stack"));
        Result.Side bump = run -> {
            stack.fork.write("notes", "run " + run).commit("Change");
            return project.time("bump", "-f", stack.project.folder);
        };
        results.add(Result.interleaved("bump-sources", runs, bump, null));
        return results;
    }

    private List<Result> everydayCommands(Ours project, String suffix) throws IOException {
        var results = new ArrayList<Result>();
        for (var command : List.of("check --offline", "inspect", "diff out " + ours.get().image)) {
            results.add(Result.interleaved(
                    StringUtils.substringBefore(command, ' ') + suffix,
                    runs,
                    _ -> project.time((Object[]) command.split(" ", 3)),
                    null));
        }
        Result.Side newIndex = _ -> {
            Io.deleteTree(project.cache.resolve("apt"));
            Io.deleteTree(project.cache.resolve("apt-answers"));
            return project.lock();
        };
        results.add(Result.interleaved("lock" + suffix, runs, newIndex, null));
        results.add(Result.interleaved("lock-again" + suffix, runs, _ -> project.lock(), null));
        results.add(Result.interleaved(
                "bump-debian" + suffix, runs, _ -> project.time("bump", "debian", "--as-of", Shared.AS_OF), null));
        return results;
    }
}
