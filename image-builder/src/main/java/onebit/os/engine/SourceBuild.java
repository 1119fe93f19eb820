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
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;

/** The engine's tree, compiled from its sources unless the store has it already. */
record SourceBuild(Definition definition, Recipe recipe, EngineSources sources, Architectures architectures) {
    private static final String USED = "used.json";

    /** {@code record} is the one given, with all that this build used. */
    record Result(Tree files, BuildRecord record, SortedMap<String, Sha256> used) {}

    Result build(BuildRecord stored) throws IOException {
        var source = new ToolchainSource(definition, sources);
        var record = stored.forPins(sources.publicIds(), source.isOwn());
        var toolchain = source.open(recipe);
        // The toolchain is gigabytes, so its recorded hash stands for it until there is something to compile.
        var recorded = record.hashes().get(BuildRecord.TOOLCHAIN);
        var toolchainId = !source.isOwn()
                ? "the engine's"
                : recorded != null ? recorded : toolchain.get().files().hash();
        var key = Key.of(
                "engines",
                SourceBuild.class,
                sources.pins().stream().map(Manifest.Pin::value).toList(),
                definition.hrx().toolchain(),
                toolchainId,
                architectures,
                recipe.buildRoot(),
                recipe.packages().lock().date(),
                Content.of(Recipe.script()),
                Board.BUILT_IN.gpuTarget(),
                hostCpu());
        var entry = recipe.store().folder(key, target -> {
            HrxObstacles.requireNone(definition, sources);
            var privateKernels = sources.privateKernels();
            var used = new TreeMap<>(
                    Map.of(BuildRecord.TOOLCHAIN, toolchain.get().files().hash()));
            record.confirmedBy(used);
            var output = recipe.compile(
                    sourceTree(),
                    privateKernels,
                    toolchain.get().folder(),
                    compilerCache(toolchain.get().files().hash()));
            used.putAll(output.downloads());
            record.confirmedBy(used);
            var files = toolchain
                    .get()
                    .addRuntimeTo(output.files(), recipe)
                    .edit()
                    .overlay(sources.licences())
                    .build();
            EngineTree.check(files, "the engine that was built");
            if (privateKernels.isPresent()) {
                EngineTree.requireAddon(files);
            }
            PackedTree.write(files, target);
            Files.writeString(target.resolve(USED), Json.pretty(used));
        });
        var used = new TreeMap<String, Sha256>();
        Json.MAPPER
                .readTree(entry.resolve(USED))
                .forEachEntry((name, hash) -> used.put(name, Json.MAPPER.treeToValue(hash, Sha256.class)));
        return new Result(PackedTree.read(entry), record.confirmedBy(used), used);
    }

    /** Private objects have a cache of their own. So has unmerged work, whose scripts could put anything into it. */
    private Path compilerCache(Sha256 toolchain) throws IOException {
        return recipe.store()
                .toolCache(Key.of(
                        "compiler-caches",
                        Store.class,
                        toolchain,
                        recipe.compilers(),
                        hostCpu(),
                        sources.hasPrivateKernels(),
                        sources.hasOverrides()));
    }

    /** The engine compiles in its own copy of the registry, which is for its own commit of llama.cpp and not for ours. */
    private Tree sourceTree() throws IOException {
        return sources.whole()
                .edit()
                .file(
                        "/" + Registry.FILE,
                        Registry.EMPTY.with(EngineKind.HRX, architectures).text())
                .build();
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
