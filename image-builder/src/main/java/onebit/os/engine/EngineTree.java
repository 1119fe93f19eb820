package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.stream.Stream;
import onebit.os.base.Failed;
import onebit.os.base.Text;
import onebit.os.board.Board;
import onebit.os.format.Elf;
import onebit.os.format.GpuCode;
import onebit.os.tree.Tree;

/** What the hrx engine's own tree must hold, wherever it came from. Paths are from that tree's top. */
final class EngineTree {
    static final String BIN = "/hrx/llama/bin";
    static final String HSA_RUNTIME = "libhsa-runtime64.so.1";

    private static final String BACKEND = BIN + "/libggml-hrx.so";
    private static final String ADDON_SYMBOL = "ggml_hrx_hip_addon_register";
    private static final String GPU = Board.BUILT_IN.gpuTarget().name();
    private static final String GPU_FAMILY = Board.BUILT_IN.gpuTarget().family();

    private EngineTree() {}

    static void check(Tree files, String what) throws IOException {
        var faults = new ArrayList<String>();
        Stream.of("/1bit", BIN + "/llama-server", "/LICENSE")
                .filter(path -> files.find(path).isEmpty())
                .forEach(path -> faults.add("it lacks " + path.substring(1)));
        for (var file : files.files().entrySet()) {
            var targets = GpuCode.targetsIn(file.getValue());
            // Some builds have a file for each GPU, with the GPU in its name.
            boolean hasTwin = targets.stream()
                    .map(target -> file.getKey().replace(target, GPU))
                    .anyMatch(twin ->
                            !twin.equals(file.getKey()) && files.find(twin).isPresent());
            if (!targets.isEmpty() && !targets.contains(GPU) && !targets.contains(GPU_FAMILY) && !hasTwin) {
                faults.add("%s has GPU code for %s, and none for %s"
                        .formatted(file.getKey().substring(1), String.join(", ", targets), GPU));
            }
        }
        if (!faults.isEmpty()) {
            throw new Failed(
                    "%s cannot go into an image:%s".formatted(what, Text.quote(faults)),
                    "use an engine that is built for %s, such as one of its published releases".formatted(GPU));
        }
    }

    static boolean hasAddon(Tree files) throws IOException {
        var backend = files.find(BACKEND);
        return backend.isPresent() && Elf.of(backend.orElseThrow().bytes()).exports(ADDON_SYMBOL);
    }

    static void requireAddon(Tree files) throws IOException {
        if (!hasAddon(files)) {
            throw new Failed(
                    "the private kernels are not in the result: %s does not export %s"
                            .formatted(BACKEND.substring(1), ADDON_SYMBOL),
                    "check that the pins of the engine, llama.cpp and the kernels belong together");
        }
    }
}
