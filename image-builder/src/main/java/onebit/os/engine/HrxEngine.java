package onebit.os.engine;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;
import onebit.os.base.IoErrors;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.definition.HrxSettings;
import onebit.os.format.Manifest;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** {@code 1bit serve} on HRX: compiled from the pins, or taken from a release tarball. */
public record HrxEngine(Definition definition, Store store, Packages packages, boolean offline) {
    public static final String HOME = "/opt/1bit/engine";

    static final List<String> PACKAGES =
            List.of("libgomp1", "libpcre2-8-0", "libssl3t64", "libstdc++6", "libzstd1", "zlib1g");
    static final String LIBRARIES = HOME + EngineTree.BIN;

    private static final int MAX_FAULTS_SHOWN = 30;

    public Engine prepare(Trials trials) throws IOException {
        var registry = Registry.read(Registry.fileOf(definition));
        try (var sources = Sources.cached(Pins.read(definition), store, offline)) {
            var release = definition.hrx().release();
            if (release.isPresent() && trials.any()) {
                throw release.orElseThrow()
                        .address()
                        .bad(
                                "--source needs an engine that is built from source",
                                "take tarball and sha256 out of the definition");
            }
            var engine = release.isPresent()
                    ? fromRelease(release.orElseThrow(), registry, sources)
                    : fromSource(new EngineSources(definition, sources, trials), trials.any(), registry, sources);
            if (!trials.any() && registry.part(EngineKind.HRX).isEmpty()) {
                save(
                        Registry.fileOf(definition),
                        registry.with(EngineKind.HRX, engine.architectures()).text());
            }
            return engine;
        }
    }

    /** Refuses a finished root that would not run, or that gives away what it must not. */
    public static void audit(Engine engine, Tree root, Tree installed, Tree notFromDebian, Store store)
            throws IOException {
        var faults = new ArrayList<String>();
        root.below(HOME).forEach((path, node) -> {
            if (node instanceof Node.Symlink link && !root.below(HOME).containsKey(root.resolve(path))) {
                faults.add(
                        "%s is a symlink to %s, which is not among the engine's files".formatted(path, link.target()));
            }
        });
        faults.addAll(LinkCheck.faultsIn(root, List.of(installed, engine.files()), store));
        faults.addAll(engine.origin().leaks().faultsIn(notFromDebian, store));
        if (!faults.isEmpty()) {
            throw new Failed(
                    "the image has %s:%s"
                            .formatted(
                                    Text.count(faults.size(), "fault"),
                                    Text.quote(faults.stream()
                                            .limit(MAX_FAULTS_SHOWN)
                                            .toList())),
                    "add a missing library's package to `packages`; correct the rest in the engine or the overlay that it comes from");
        }
    }

    private Engine fromRelease(HrxSettings.Release release, Registry registry, Sources sources) throws IOException {
        var files = new ReleaseTarball(release, definition.folder(), store, offline).unpack();
        var architectures = HrxArchitectures.at(sources.pins().commit(PinName.LLAMA_CPP), registry, sources);
        var address = release.address().value();
        return engine(
                files,
                List.of(new Manifest.Pin(
                        "engine-tarball", release.sha256().hex(), address.startsWith("https://") ? address : "")),
                architectures,
                new Engine.Origin(false, EngineTree.hasAddon(files), new LeakScan(Tree.EMPTY, List.of(store.root()))));
    }

    private Engine fromSource(EngineSources source, boolean trial, Registry registry, Sources pinned)
            throws IOException {
        var kernels = source.privateKernels();
        var fork = source.id(PinName.LLAMA_CPP);
        var architectures = Pins.COMMIT.accepts(fork)
                ? HrxArchitectures.at(fork, registry, pinned)
                : Architectures.inSource(fork, source.files(PinName.LLAMA_CPP, _ -> true));
        var stored = BuildRecord.read(definition);
        var built = new SourceBuild(definition, new Recipe(store, packages, offline), source, kernels).build(stored);
        if (!trial && !built.record().equals(stored)) {
            save(stored.file(), built.record().text());
        }
        var pins = new ArrayList<>(source.pins());
        built.used().forEach((name, hash) -> pins.add(new Manifest.Pin(name, hash.hex())));
        var folders = Stream.concat(source.folders().stream(), Stream.of(store.root()))
                .toList();
        var leaks = new LeakScan(kernels.orElse(Tree.EMPTY), folders);
        return engine(built.files(), pins, architectures, new Engine.Origin(trial, kernels.isPresent(), leaks));
    }

    private static Engine engine(Tree own, List<Manifest.Pin> pins, Architectures architectures, Engine.Origin origin)
            throws IOException {
        var runtime = LIBRARIES + "/" + EngineTree.HSA_RUNTIME;
        var environment = Map.of(
                "LD_LIBRARY_PATH", LIBRARIES,
                "IREE_HAL_AMDGPU_LIBHSA_PATH", runtime,
                // Without these three the GPU faults. `1bit serve` would set them too, but llama-bench does not.
                "HSA_USE_SVM", "0",
                "HSA_USERPTR_FOR_PAGED_MEM", "0",
                "HRX_ALLOW_NO_SVM", "1");
        var serving = new TreeMap<>(environment);
        // Kernels compile at first use. A folder for each engine, since the other slot shares the data partition.
        serving.put(
                "GGML_HRX_JIT_CACHE_DIR",
                "/var/cache/1bit-serve/jit-" + own.hash().hex().substring(0, 12));
        var files = own.moved(TreePath.ROOT, HOME)
                .edit()
                .overlay(HostFolder.read(Places.home().resolve("native/engine/root")));
        for (var tool : List.of("llama-bench", "llama-perplexity")) {
            if (own.find(EngineTree.BIN + "/" + tool).isPresent()) {
                var launch = new Engine.Launch(environment, List.of("1bit-gpu-lock", LIBRARIES + "/" + tool));
                files.program("/usr/bin/1bit-" + tool, Content.of("#!/bin/sh\n" + launch.shell() + "\n"));
            }
        }
        var serve = List.of(HOME + "/1bit", "serve", "--llama-server", LIBRARIES + "/llama-server", "--device");
        return new Engine(
                EngineKind.HRX,
                files.build(),
                new Engine.Launch(
                        serving,
                        Stream.concat(serve.stream(), Stream.of("hrx", "--hrx-libhsa", runtime))
                                .toList()),
                new Engine.Launch(
                        serving, Stream.concat(serve.stream(), Stream.of("cpu")).toList()),
                pins,
                architectures,
                origin);
    }

    private static void save(Path file, String text) {
        try {
            AtomicFile.writeString(file, text);
            Progress.step("Wrote %s; commit it".formatted(file));
        } catch (IOException e) {
            Progress.step(
                    "Could not write %s (%s), so no later build can rely on it".formatted(file, IoErrors.reason(e)));
        }
    }
}
