package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Places;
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
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** The hrx engine's files: compiled from the pins, or taken from a release tarball. */
record HrxBuild(Definition definition, Store store, Packages packages, boolean offline) {
    PreparedEngine prepare(Trials trials) throws IOException {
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
            return release.isPresent()
                    ? fromRelease(release.orElseThrow(), registry, sources)
                    : fromSource(new EngineSources(definition, sources, trials), trials.any(), registry, sources);
        }
    }

    /** What engine.lock should hold. A hash that it has for these pins already must still be right. */
    Optional<BuildRecord> record() throws IOException {
        if (definition.hrx().release().isPresent()) {
            return Optional.empty();
        }
        try (var sources = Sources.cached(Pins.read(definition), store, offline)) {
            var source = new EngineSources(definition, sources, Trials.NONE);
            return Optional.of(
                    new SourceBuild(definition, new Recipe(store, packages, offline), source, source.privateKernels())
                            .build(BuildRecord.read(definition))
                            .record());
        }
    }

    private PreparedEngine fromRelease(HrxSettings.Release release, Registry registry, Sources sources)
            throws IOException {
        var files = new ReleaseTarball(release, definition.folder(), store, offline).unpack();
        var architectures = HrxArchitectures.at(sources.pins().commit(PinName.LLAMA_CPP), registry, sources);
        var address = release.address().value();
        return engine(
                files,
                List.of(new Manifest.Pin(
                        "engine-tarball", release.sha256().hex(), address.startsWith("https://") ? address : "")),
                architectures,
                new PreparedEngine.Origin(
                        false, EngineTree.hasAddon(files), new LeakScan(Tree.EMPTY, List.of(store.root()))));
    }

    private PreparedEngine fromSource(EngineSources source, boolean trial, Registry registry, Sources pinned)
            throws IOException {
        var stored = BuildRecord.read(definition);
        if (!trial) {
            stored.requireFor(source.publicIds());
        }
        var kernels = source.privateKernels();
        var fork = source.id(PinName.LLAMA_CPP);
        var architectures = Pins.COMMIT.accepts(fork)
                ? HrxArchitectures.at(fork, registry, pinned)
                : Architectures.inSource(fork, source.files(PinName.LLAMA_CPP, _ -> true));
        var built = new SourceBuild(definition, new Recipe(store, packages, offline), source, kernels).build(stored);
        if (!trial) {
            stored.requireCovers(built.used().keySet());
        }
        var pins = new ArrayList<>(source.pins());
        built.used().forEach((name, hash) -> pins.add(new Manifest.Pin(name, hash.hex())));
        var folders = Stream.concat(source.folders().stream(), Stream.of(store.root()))
                .toList();
        var leaks = new LeakScan(kernels.orElse(Tree.EMPTY), folders);
        return engine(built.files(), pins, architectures, new PreparedEngine.Origin(trial, kernels.isPresent(), leaks));
    }

    private static PreparedEngine engine(
            Tree own, List<Manifest.Pin> pins, Architectures architectures, PreparedEngine.Origin origin)
            throws IOException {
        var files = own.moved(TreePath.ROOT, HrxEngine.HOME)
                .edit()
                .overlay(HostFolder.read(Places.home().resolve("native/engine/root")));
        for (var tool : List.of("llama-bench", "llama-perplexity")) {
            if (own.find(EngineTree.BIN + "/" + tool).isPresent()) {
                files.program(
                        "/usr/bin/1bit-" + tool,
                        Content.of("#!/bin/sh\n" + HrxProfile.tool(tool).shell() + "\n"));
            }
        }
        // A cache for each build, since the other slot shares the data partition.
        var profile = HrxProfile.withCache("jit-" + own.hash().hex().substring(0, 12));
        return new PreparedEngine(EngineKind.HRX, files.build(), profile, pins, architectures, origin);
    }
}
