package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.channel.Manifest;
import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.definition.HrxSettings;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** The hrx engine's files: compiled from the pins, or taken from a release tarball. */
record HrxBuild(Definition definition, Store store, Packages packages, boolean offline) {
    PreparedEngine prepare(SourceOverrides overrides) throws IOException {
        var registry = Registry.read(Registry.fileOf(definition));
        try (var sources = Sources.cached(Pins.read(definition), store, offline)) {
            var release = definition.hrx().release();
            if (release.isPresent() && overrides.any()) {
                throw release.orElseThrow()
                        .address()
                        .bad(
                                "--source needs an engine that is built from source",
                                "take tarball and sha256 out of the definition");
            }
            return release.isPresent()
                    ? fromRelease(release.orElseThrow(), registry, sources)
                    : fromSource(new EngineSources(definition, sources, overrides), overrides.any(), registry, sources);
        }
    }

    /**
     * Guesses from a release's name whether the toolchain is needed, for commands that do not open the tarball. A build
     * checks the tarball's contents instead.
     */
    static boolean expectsToolchain(Definition definition) {
        return definition
                .hrx()
                .release()
                .map(release -> release.address().value().contains("lemonade-onebit"))
                .orElse(true);
    }

    /** Computes what engine.lock should hold. A hash already recorded for these pins must still match. */
    Optional<BuildRecord> record() throws IOException {
        var release = definition.hrx().release();
        try (var sources = Sources.cached(Pins.read(definition), store, offline)) {
            if (release.isEmpty()) {
                var source = new EngineSources(definition, sources, SourceOverrides.NONE);
                var architectures = architectures(source, Registry.read(Registry.fileOf(definition)), sources);
                return Optional.of(compile(source, architectures).record());
            }
            var files = unpack(release.orElseThrow());
            return ReleaseRuntime.isNeededBy(files)
                    ? Optional.of(withRuntime(files, sources).record())
                    : Optional.empty();
        }
    }

    private PreparedEngine fromRelease(HrxSettings.Release release, Registry registry, Sources sources)
            throws IOException {
        var files = unpack(release);
        var architectures = HrxArchitectures.at(sources.pins().commit(PinName.LLAMA_CPP), registry, sources);
        var address = release.address().value();
        var pins = new ArrayList<>(List.of(new Manifest.Pin(
                "engine-tarball", release.sha256().hex(), address.startsWith("https://") ? address : "")));
        if (ReleaseRuntime.isNeededBy(files)) {
            BuildRecord.read(definition).requireFor(sources.pins().publicCommits());
            var completed = withRuntime(files, sources);
            files = completed.files();
            pins.add(new Manifest.Pin(
                    BuildRecord.TOOLCHAIN, completed.toolchain().hex()));
        }
        return engine(
                files,
                pins,
                architectures,
                new PreparedEngine.Origin(
                        false, EngineTree.hasAddon(files), new LeakScan(Tree.EMPTY, List.of(store.root()))));
    }

    private Tree unpack(HrxSettings.Release release) throws IOException {
        return new ReleaseTarball(release, definition.folder(), store, offline).unpack();
    }

    private ReleaseRuntime.Result withRuntime(Tree release, Sources sources) throws IOException {
        var toolchain = new ToolchainSource(definition, new EngineSources(definition, sources, SourceOverrides.NONE));
        return new ReleaseRuntime(new BuildScript(store, packages, offline), toolchain)
                .addTo(release, BuildRecord.read(definition));
    }

    private SourceBuild.Result compile(EngineSources source, Architectures architectures) throws IOException {
        return new SourceBuild(definition, new BuildScript(store, packages, offline), source, architectures)
                .build(BuildRecord.read(definition));
    }

    private static Architectures architectures(EngineSources source, Registry registry, Sources pinned)
            throws IOException {
        var fork = source.id(PinName.LLAMA_CPP);
        return Pins.COMMIT.accepts(fork)
                ? HrxArchitectures.at(fork, registry, pinned)
                : Architectures.inSource(fork, source.files(PinName.LLAMA_CPP, _ -> true));
    }

    private PreparedEngine fromSource(EngineSources source, boolean overridden, Registry registry, Sources pinned)
            throws IOException {
        var stored = BuildRecord.read(definition);
        if (!overridden) {
            stored.requireFor(source.publicIds());
        }
        var kernels = source.privateKernels();
        var architectures = architectures(source, registry, pinned);
        var built = compile(source, architectures);
        if (!overridden) {
            stored.requireCovers(built.used().keySet());
        }
        var pins = new ArrayList<>(source.pins());
        built.used().forEach((name, hash) -> pins.add(new Manifest.Pin(name, hash.hex())));
        var folders = Stream.concat(source.folders().stream(), Stream.of(store.root()))
                .toList();
        var leaks = new LeakScan(kernels.orElse(Tree.EMPTY), folders);
        return engine(
                built.files(), pins, architectures, new PreparedEngine.Origin(overridden, kernels.isPresent(), leaks));
    }

    private static PreparedEngine engine(
            Tree own, List<Manifest.Pin> pins, Architectures architectures, PreparedEngine.Origin origin)
            throws IOException {
        var files = own.moved(TreePath.ROOT, HrxEngine.HOME)
                .edit()
                .overlay(HostFolder.read(Places.home().resolve("native/engine/root")));
        // Each build gets its own GPU kernel cache, since both slots share the data partition.
        var profile = HrxProfile.withCache("jit-" + own.hash().hex().substring(0, 12));
        for (var tool : List.of("llama-bench", "llama-perplexity")) {
            if (own.find(EngineTree.BIN + "/" + tool).isPresent()) {
                files.program("/usr/bin/1bit-" + tool, Content.of(new EngineScript(profile).tool(tool)));
            }
        }
        return new PreparedEngine(EngineKind.HRX, files.build(), profile, pins, architectures, origin);
    }
}
