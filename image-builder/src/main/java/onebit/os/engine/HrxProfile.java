package onebit.os.engine;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** How the hrx engine is run. */
final class HrxProfile {
    private static final String RUNTIME = HrxEngine.LIBRARIES + "/" + EngineTree.HSA_RUNTIME;
    private static final List<String> SERVE =
            List.of(HrxEngine.HOME + "/1bit", "serve", "--llama-server", HrxEngine.LIBRARIES + "/llama-server");
    private static final Map<String, String> ENVIRONMENT = Map.of(
            "LD_LIBRARY_PATH", HrxEngine.LIBRARIES,
            "IREE_HAL_AMDGPU_LIBHSA_PATH", RUNTIME,
            // Without these three the GPU faults. `1bit serve` would set them too, but llama-bench does not.
            "HSA_USE_SVM", "0",
            "HSA_USERPTR_FOR_PAGED_MEM", "0",
            "HRX_ALLOW_NO_SVM", "1");

    private HrxProfile() {}

    /** GPU kernels compile at first use, and are kept in the folder of this name in the unit's cache. */
    static EngineProfile withCache(String name) {
        var serving = new TreeMap<>(ENVIRONMENT);
        serving.put("GGML_HRX_JIT_CACHE_DIR", "/var/cache/1bit-serve/" + name);
        return new EngineProfile(
                EngineProfile.FORMAT,
                "HRX",
                "HRX0",
                HrxEngine.LIBRARIES,
                new Launch(serving, serve("--device", "hrx", "--hrx-libhsa", RUNTIME)),
                new Launch(serving, serve("--device", "cpu")),
                new EngineProfile.Options("-m", "--alias", "--host", "--port", "--ctx-size"),
                List.of(
                        "/health",
                        "/metrics",
                        "/props",
                        "/slots",
                        "/tokenize",
                        "/detokenize",
                        "/apply-template",
                        "/v1/models",
                        "/v1/chat/completions",
                        "/v1/completions",
                        "/v1/responses"),
                new EngineProfile.Memory(false),
                List.of("HRX finds the GPU", "the probe model answers on the GPU"));
    }

    /** One of llama.cpp's tools, on the GPU and under the GPU lock. */
    static Launch tool(String name) {
        return new Launch(ENVIRONMENT, List.of("1bit-gpu-lock", HrxEngine.LIBRARIES + "/" + name));
    }

    private static List<String> serve(String... flags) {
        return Stream.concat(SERVE.stream(), Stream.of(flags)).toList();
    }
}
