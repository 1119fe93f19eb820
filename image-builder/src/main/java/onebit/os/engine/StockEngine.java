package onebit.os.engine;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.definition.EngineKind;
import onebit.os.format.Manifest;
import onebit.os.tree.Tree;

/** Debian's llama-server, on Vulkan or on the CPU. */
public final class StockEngine {
    static final List<String> PACKAGES =
            List.of("libggml0-backend-vulkan", "llama.cpp-tools", "llama.cpp-tools-extra", "mesa-vulkan-drivers");

    private static final List<String> COMMAND = List.of("/usr/bin/llama-server", "--no-webui", "--offline");

    /** Left to itself, llama-server falls back to the CPU without a word when Vulkan is broken. */
    private static final List<String> ON_GPU = List.of("--device", "Vulkan0");

    private StockEngine() {}

    public static Engine of(Architectures architectures) {
        return new Engine(
                EngineKind.STOCK,
                Tree.EMPTY,
                // Mesa keeps its compiled shaders there.
                new Engine.Launch(
                        Map.of("XDG_CACHE_HOME", "/var/cache/1bit-serve"),
                        Stream.concat(COMMAND.stream(), ON_GPU.stream()).toList()),
                // Loading the Vulkan driver, and LLVM with it, is slow and would find nothing.
                new Engine.Launch(Map.of("GGML_DISABLE_VULKAN", "1", "VK_LOADER_DRIVERS_DISABLE", "*"), COMMAND),
                List.of(new Manifest.Pin("llama.cpp", architectures.source())),
                architectures,
                new Engine.Origin(false, false, LeakScan.NONE));
    }
}
