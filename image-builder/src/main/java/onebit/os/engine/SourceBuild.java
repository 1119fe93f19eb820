package onebit.os.engine;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.Json;
import onebit.os.base.Lazy;
import onebit.os.base.Sha256;
import onebit.os.board.Board;
import onebit.os.definition.Definition;
import onebit.os.format.Linkage;
import onebit.os.format.Manifest;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.PinName;
import onebit.os.store.Key;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** The engine's tree, compiled from its sources unless the store has it already. */
record SourceBuild(Definition definition, Recipe recipe, EngineSources sources, Optional<Tree> privateKernels) {
    private static final String USED = "used.json";

    /** {@code record} is the one given, with all that this build used. */
    record Result(Tree files, BuildRecord record, SortedMap<String, Sha256> used) {}

    Result build(BuildRecord stored) throws IOException {
        var own = ownToolchain();
        var record = stored.forPins(sources.publicIds(), own.isPresent());
        var folder = new Lazy<>(() -> own.isPresent()
                ? own.orElseThrow()
                : recipe.fetchToolchain(sources.files(PinName.ENGINE, path -> path.matches("/(scripts|config)/.*"))));
        var toolchain = new Lazy<>(() -> Recipe.stableFiles(folder.get()));
        // The toolchain is gigabytes, so its recorded hash stands for it until there is something to compile.
        var recorded = record.hashes().get(BuildRecord.TOOLCHAIN);
        var toolchainId = own.isEmpty()
                ? "the engine's"
                : recorded != null ? recorded : toolchain.get().hash();
        var key = Key.of(
                "engines",
                SourceBuild.class,
                sources.pins().stream().map(Manifest.Pin::value).toList(),
                definition.hrx().toolchain(),
                toolchainId,
                recipe.buildRoot(),
                recipe.packages().lock().date(),
                Content.of(Recipe.script()),
                Board.BUILT_IN.gpuTarget(),
                hostCpu());
        var entry = recipe.store().folder(key, target -> {
            if (privateKernels.isPresent()) {
                sources.requireAddonHook();
            }
            var used =
                    new TreeMap<>(Map.of(BuildRecord.TOOLCHAIN, toolchain.get().hash()));
            record.confirmedBy(used);
            var output = recipe.compile(sources.whole(), privateKernels, folder.get());
            used.putAll(output.downloads());
            record.confirmedBy(used);
            var files = withRuntime(output.files(), toolchain.get())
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

    private Optional<Path> ownToolchain() {
        return definition.hrx().toolchain().map(named -> {
            var folder = definition.folder().resolve(named.value());
            if (!Files.isDirectory(folder)) {
                throw named.bad(
                        "the toolchain %s is not a folder".formatted(folder),
                        "correct the path, or take the key out to have it fetched");
            }
            return folder;
        });
    }

    /** Adds the toolchain's HSA runtime, its licences, and its libraries that anything in the tree needs. */
    private Tree withRuntime(Tree built, Tree toolchainFiles) throws IOException {
        var toolchain = toolchainFiles.moved(TreePath.ROOT, Recipe.TOOLCHAIN);
        var byName = new HashMap<String, Content>();
        toolchain.nodes().keySet().stream()
                .filter(path -> TreePath.name(path).contains(".so"))
                .forEach(path -> toolchain.find(path).ifPresent(file -> byName.putIfAbsent(TreePath.name(path), file)));
        var wanted = new ArrayDeque<>(List.of(EngineTree.HSA_RUNTIME));
        for (var file : built.files().values()) {
            Linkage.of(file).ifPresent(linkage -> wanted.addAll(linkage.libraries()));
        }
        var tree = built.edit();
        while (!wanted.isEmpty()) {
            var name = wanted.removeFirst();
            var library = byName.get(name);
            if (library != null && tree.get(EngineTree.BIN + "/" + name).isEmpty() && !recipe.buildRootHas(name)) {
                tree.program(EngineTree.BIN + "/" + name, library);
                Linkage.of(library).ifPresent(linkage -> wanted.addAll(linkage.libraries()));
            }
        }
        var licences = Globs.of("**/share/doc/*/{LICENSE,NOTICE}*");
        toolchain.files().forEach((path, content) -> {
            if (licences.matches(path)) {
                tree.file("/licenses/toolchain/" + StringUtils.substringAfterLast(path, "/share/doc/"), content);
            }
        });
        return tree.build();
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
