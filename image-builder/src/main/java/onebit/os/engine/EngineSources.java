package onebit.os.engine;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import onebit.os.base.BadInput;
import onebit.os.channel.Manifest;
import onebit.os.definition.Definition;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.pins.WorkingTree;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IOFunction;

/** The source trees of one build of the hrx engine. A pinned tree is fetched only when its files are asked for. */
final class EngineSources {
    static final String ADDON = "/addons/hip-hrx";

    private static final String HOOK = "GGML_HRX_HIP_ADDON_DIR";
    private static final Globs LICENCES = Globs.of("/{LICENSE,LICENCE,NOTICE,COPYING}*");

    private final Sources sources;
    private final boolean hasOverrides;
    private final SortedMap<PinName, Source> all = new TreeMap<>();
    private final List<Path> folders = new ArrayList<>();

    /** {@code id} is a commit, or "tree" and the hash of a folder's files. */
    private record Source(String id, IOFunction<Predicate<String>, Tree> files) {}

    EngineSources(Definition definition, Sources sources, SourceOverrides overrides) throws IOException {
        this.sources = sources;
        hasOverrides = overrides.any();
        for (var name : List.of(PinName.ENGINE, PinName.LLAMA_CPP, PinName.HRX_SYSTEM)) {
            var replacement = overrides.replacements().get(name);
            all.put(
                    name,
                    open(
                            name,
                            replacement != null ? replacement : sources.pins().commit(name)));
        }
        var override = overrides.replacements().get(PinName.GPU_KERNELS);
        var asked = definition.hrx().privateKernels();
        if (override != null) {
            all.put(PinName.GPU_KERNELS, open(PinName.GPU_KERNELS, override));
        } else if (definition.hrx().pinnedKernels()) {
            var commit = sources.kernelsCommit(() -> files(PinName.ENGINE, path -> path.startsWith("/config/")));
            all.put(PinName.GPU_KERNELS, open(PinName.GPU_KERNELS, commit));
        } else if (asked.isPresent()) {
            var folder = definition.folder().resolve(asked.orElseThrow().value());
            if (!Files.isDirectory(folder)) {
                throw asked.orElseThrow()
                        .bad(
                                "the private kernels' checkout %s is not a folder".formatted(folder),
                                "correct the path, or write \"pinned\"; no image is built without them");
            }
            all.put(PinName.GPU_KERNELS, inFolder(PinName.GPU_KERNELS, folder));
        }
    }

    boolean hasOverrides() {
        return hasOverrides;
    }

    String id(PinName name) {
        return requireNonNull(all.get(name)).id();
    }

    List<String> publicIds() {
        return List.of(id(PinName.ENGINE), id(PinName.LLAMA_CPP), id(PinName.HRX_SYSTEM));
    }

    List<Manifest.Pin> pins() {
        return all.keySet().stream()
                .map(name -> new Manifest.Pin(
                        name.toString(),
                        id(name),
                        Pins.COMMIT.accepts(id(name)) ? sources.pins().get(name).publicUrl() : ""))
                .toList();
    }

    /** The host's folders that source was read from. */
    List<Path> folders() {
        return folders;
    }

    Tree files(PinName name, Predicate<String> wanted) throws IOException {
        return requireNonNull(all.get(name)).files().apply(wanted);
    }

    /** The engine with its submodules in their places. */
    Tree whole() throws IOException {
        var tree = files(PinName.ENGINE, _ -> true).edit();
        for (var name : PinName.SUBMODULES) {
            tree.overlay(files(name, _ -> true).moved(TreePath.ROOT, "/" + name.pathInEngine()));
        }
        return tree.build();
    }

    /** The public sources' licence files: the engine's at the top, and the others' under licenses/PIN. */
    Tree licences() throws IOException {
        var tree = files(PinName.ENGINE, LICENCES::matches).edit();
        for (var name : PinName.SUBMODULES) {
            tree.overlay(files(name, LICENCES::matches).moved(TreePath.ROOT, "/licenses/" + name));
        }
        return tree.build();
    }

    boolean hasPrivateKernels() {
        return all.containsKey(PinName.GPU_KERNELS);
    }

    /** The private kernels' source, or empty when none were asked for. */
    Optional<Tree> privateKernels() throws IOException {
        if (!hasPrivateKernels()) {
            return Optional.empty();
        }
        var tree = files(PinName.GPU_KERNELS, _ -> true);
        var missing = new ArrayList<String>();
        if (tree.find(ADDON + "/addon.cmake").isEmpty()) {
            missing.add(ADDON.substring(1) + "/addon.cmake");
        }
        if (tree.files().keySet().stream().noneMatch(path -> path.startsWith(ADDON + "/kernels/"))) {
            missing.add("files in " + ADDON.substring(1) + "/kernels");
        }
        if (!missing.isEmpty()) {
            throw new BadInput(
                    "the private kernels (%s) lack %s"
                            .formatted(id(PinName.GPU_KERNELS), String.join(" and ", missing)),
                    "name the top of the kernels' repository; no image is built without them");
        }
        return Optional.of(tree);
    }

    /**
     * Throws if llama.cpp lacks the add-on hook. CMake would only warn of an unused variable, and build the engine
     * without the private kernels.
     */
    void requireAddonHook() throws IOException {
        var scripts = files(PinName.LLAMA_CPP, path -> path.endsWith(".cmake") || path.endsWith("/CMakeLists.txt"));
        for (var script : scripts.files().values()) {
            if (script.text().replaceAll("#.*", "").contains(HOOK)) {
                return;
            }
        }
        throw new BadInput(
                "llama.cpp at %s has no %s hook, so it cannot take the private kernels"
                        .formatted(id(PinName.LLAMA_CPP), HOOK),
                "bump llama.cpp to a commit that has it, or take private-kernels out of the definition");
    }

    private Source open(PinName name, String commitOrFolder) throws IOException {
        if (!Pins.COMMIT.accepts(commitOrFolder)) {
            return inFolder(name, Path.of(commitOrFolder));
        }
        var commit = Pins.normal(commitOrFolder);
        return new Source(commit, wanted -> sources.of(name).files(commit, wanted));
    }

    private Source inFolder(PinName name, Path folder) throws IOException {
        var submodules =
                PinName.SUBMODULES.stream().map(one -> "/" + one.pathInEngine()).toList();
        var tree = WorkingTree.read(folder, path -> name == PinName.ENGINE && submodules.contains(path));
        folders.add(folder.toRealPath());
        return new Source("tree " + tree.hash(), tree::filter);
    }
}
