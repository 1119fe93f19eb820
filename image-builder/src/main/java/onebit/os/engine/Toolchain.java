package onebit.os.engine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.format.Linkage;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/**
 * AMD's ROCm SDK, as a plain folder or as a Python venv.
 *
 * @param files the SDK's own, which are the same at every fetch of one version
 */
record Toolchain(Path folder, Tree files) {
    private static final Globs LICENCES = Globs.of("**/share/doc/*/{LICENSE,NOTICE}*");
    private static final Pattern SITE = Pattern.compile("/lib/python[^/]*/site-packages");
    /**
     * Matches the SDK's packages in a venv, and their parent folders. Their names have no version, unlike pip's
     * records.
     */
    private static final Pattern IN_VENV =
            Pattern.compile("/|/lib(/python[^/]*(/site-packages(/_?rocm\\w*(/.*)?)?)?)?");

    static Toolchain in(Path folder) throws IOException {
        if (!isVenv(folder)) {
            return new Toolchain(folder, BuildScript.stableFiles(folder, _ -> true));
        }
        // The rest of a venv changes with Debian's Python and pip.
        var files = BuildScript.stableFiles(folder, IN_VENV.asMatchPredicate());
        return new Toolchain(
                folder,
                files.nodes().keySet().stream()
                        .filter(SITE.asMatchPredicate())
                        .findFirst()
                        .map(site -> files.moved(site, TreePath.ROOT))
                        .orElse(Tree.EMPTY));
    }

    static boolean isVenv(Path folder) {
        return Files.exists(folder.resolve("pyvenv.cfg"));
    }

    /** Adds the HSA runtime, its licences, and each library of the SDK that is needed and that the engine lacks. */
    Tree addRuntimeTo(Tree engine, BuildScript script) throws IOException {
        // Move the SDK to the path that it has in the build, so that absolute symlinks resolve.
        var sdk = files.moved(TreePath.ROOT, BuildScript.TOOLCHAIN);
        var byName = new HashMap<String, Content>();
        sdk.nodes().keySet().stream()
                .filter(path -> TreePath.name(path).contains(".so"))
                // Prefer the shortest path: debug variants have the same names, in lib-debug, lib/asan and so on.
                .sorted(Comparator.comparingInt(String::length))
                .forEach(path -> sdk.find(path).ifPresent(file -> byName.putIfAbsent(TreePath.name(path), file)));
        if (!byName.containsKey(EngineTree.HSA_RUNTIME)) {
            throw new BadInput(
                    "the toolchain %s has no %s".formatted(folder, EngineTree.HSA_RUNTIME),
                    "use TheRock's ROCm SDK; with a distribution's HSA runtime, HRX finds no GPU");
        }
        var wanted = new ArrayDeque<>(List.of(EngineTree.HSA_RUNTIME));
        for (var file : engine.files().values()) {
            Linkage.of(file).ifPresent(linkage -> wanted.addAll(linkage.libraries()));
        }
        var tree = engine.edit();
        while (!wanted.isEmpty()) {
            var name = wanted.removeFirst();
            var library = byName.get(name);
            if (library != null && tree.get(EngineTree.BIN + "/" + name).isEmpty() && !script.buildRootHas(name)) {
                tree.program(EngineTree.BIN + "/" + name, library);
                Linkage.of(library).ifPresent(linkage -> wanted.addAll(linkage.libraries()));
            }
        }
        sdk.files().forEach((path, content) -> {
            if (LICENCES.matches(path)) {
                tree.file("/licenses/toolchain/" + StringUtils.substringAfterLast(path, "/share/doc/"), content);
            }
        });
        return tree.build();
    }
}
