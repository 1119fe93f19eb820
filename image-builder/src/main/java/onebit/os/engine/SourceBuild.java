package onebit.os.engine;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.board.Board;
import onebit.os.channel.Manifest;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.pins.BuildRecord;
import onebit.os.store.CacheKey;
import onebit.os.tree.Content;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;

/** The engine's tree, compiled from its sources unless the store has it already. */
record SourceBuild(Definition definition, BuildScript script, EngineSources sources, Architectures architectures) {
    private static final String USED = "used.json";

    /** {@code record} is the build record that was passed in, with the hashes in {@code used} added. */
    record Result(Tree files, BuildRecord record, SortedMap<String, Sha256> used) {}

    Result build(BuildRecord stored) throws IOException {
        var source = new ToolchainSource(definition, sources);
        var record = stored.forPins(sources.publicIds(), source.isOwn());
        var toolchain = source.open(script);
        // The toolchain is gigabytes, so its recorded hash stands for it until there is something to compile.
        var recorded = record.hashes().get(BuildRecord.TOOLCHAIN);
        var toolchainId = !source.isOwn()
                ? "the engine's"
                : recorded != null ? recorded : toolchain.get().files().hash();
        var inputs = CacheKey.versioned(
                "engines",
                BuildScript.VERSION,
                sources.pins().stream().map(Manifest.Pin::value).toList(),
                definition.hrx().toolchain(),
                toolchainId,
                registry(),
                script.buildRoot(),
                script.packages().lock().date(),
                Content.of(BuildScript.script()),
                Board.BUILT_IN.gpuTarget(),
                hostCpu());
        // Two nested cache entries, so that a new 1bit-os checks and packs the engine again without recompiling it.
        var entry = script.store().folder(CacheKey.of("engines", SourceBuild.class, inputs.hash()), target -> {
            HrxObstacles.requireNone(definition, sources);
            var privateKernels = sources.privateKernels();
            var toolchainHash = toolchain.get().files().hash();
            var used = new TreeMap<>(Map.of(BuildRecord.TOOLCHAIN, toolchainHash));
            record.confirmedBy(used);
            var compileKey = CacheKey.versioned("engines", BuildScript.VERSION, inputs.hash(), toolchainHash);
            var compiled = script.store().folder(compileKey, folder -> {
                var output = script.compile(
                        sourceTree(), privateKernels, toolchain.get().folder(), compilerCache(toolchainHash));
                // A download that has changed is refused before it is stored.
                record.confirmedBy(output.downloads());
                write(output.files(), output.downloads(), folder);
            });
            used.putAll(usedBy(compiled));
            record.confirmedBy(used);
            var files = toolchain
                    .get()
                    .addRuntimeTo(PackedTree.read(compiled), script)
                    .edit()
                    .overlay(sources.licences())
                    .build();
            EngineTree.check(files, "the engine that was built");
            if (privateKernels.isPresent()) {
                EngineTree.requireAddon(files);
            }
            write(files, used, target);
        });
        var used = usedBy(entry);
        return new Result(PackedTree.read(entry), record.confirmedBy(used), used);
    }

    private static void write(Tree files, SortedMap<String, Sha256> used, Path entry) throws IOException {
        PackedTree.write(files, entry);
        Files.writeString(entry.resolve(USED), Json.pretty(used));
    }

    private static SortedMap<String, Sha256> usedBy(Path entry) {
        var used = new TreeMap<String, Sha256>();
        Json.MAPPER
                .readTree(entry.resolve(USED))
                .forEachEntry((name, hash) -> used.put(name, Json.MAPPER.treeToValue(hash, Sha256.class)));
        return used;
    }

    /**
     * Builds with private kernels get a separate compiler cache. So do builds with source overrides, whose scripts
     * could put anything into it.
     */
    private Path compilerCache(Sha256 toolchain) throws IOException {
        return script.store()
                .toolCache(CacheKey.versioned(
                        "compiler-caches",
                        BuildScript.VERSION,
                        toolchain,
                        script.compilers(),
                        hostCpu(),
                        sources.hasPrivateKernels(),
                        sources.hasOverrides()));
    }

    /**
     * The engine's source with its registry replaced. The registry is compiled in, and the engine's own copy is for its
     * commit of llama.cpp, not the pinned one.
     */
    private Tree sourceTree() throws IOException {
        return sources.whole().edit().file("/" + Registry.FILE, registry()).build();
    }

    private String registry() {
        return Registry.EMPTY.with(EngineKind.HRX, architectures).text();
    }

    // The engine always compiles for the CPU that it is built on.
    private static String hostCpu() throws IOException {
        try (var lines = Files.lines(Path.of("/proc/cpuinfo"))) {
            return lines.filter(line -> line.matches("(model name|flags)\\s*:.*"))
                    .limit(2)
                    .collect(joining());
        }
    }
}
