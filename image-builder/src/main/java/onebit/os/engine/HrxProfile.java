package onebit.os.engine;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.profile.EngineProfile;

/** How the hrx engine is run. */
final class HrxProfile {
    private static final String RUNTIME = HrxEngine.LIBRARIES + "/" + EngineTree.HSA_RUNTIME;
    private static final String CACHE = "GGML_HRX_JIT_CACHE_DIR";
    private static final List<String> SERVE =
            List.of(HrxEngine.HOME + "/1bit", "serve", "--llama-server", HrxEngine.LIBRARIES + "/llama-server");

    /**
     * `1bit serve` exits on an unknown flag, but its llama-server inherits the environment, so flags are passed as
     * variables. This maps each variable, without its prefix, to its flags. The sampling flags are missing since the
     * fork has no variables for them.
     */
    private static final Map<String, List<String>> LLAMA_SERVER_FLAGS = Map.ofEntries(
            Map.entry("BATCH", List.of("--batch-size", "-b")),
            Map.entry("CACHE_RAM", List.of("--cache-ram", "-cram")),
            Map.entry("CACHE_REUSE", List.of("--cache-reuse")),
            Map.entry("CACHE_TYPE_K", List.of("--cache-type-k", "-ctk")),
            Map.entry("CACHE_TYPE_V", List.of("--cache-type-v", "-ctv")),
            Map.entry("CHAT_TEMPLATE", List.of("--chat-template")),
            Map.entry("CHAT_TEMPLATE_FILE", List.of("--chat-template-file")),
            Map.entry("CHAT_TEMPLATE_KWARGS", List.of("--chat-template-kwargs")),
            Map.entry("CTX_CHECKPOINTS", List.of("--ctx-checkpoints", "-ctxcp")),
            Map.entry("N_PREDICT", List.of("--n-predict", "--predict", "-n")),
            Map.entry("POOLING", List.of("--pooling")),
            Map.entry("ROPE_SCALE", List.of("--rope-scale")),
            Map.entry("ROPE_SCALING_TYPE", List.of("--rope-scaling")),
            Map.entry("THINK", List.of("--reasoning-format")),
            Map.entry("THINK_BUDGET", List.of("--reasoning-budget")),
            Map.entry("THREADS", List.of("--threads", "-t")),
            Map.entry("UBATCH", List.of("--ubatch-size", "-ub")),
            Map.entry("YARN_ORIG_CTX", List.of("--yarn-orig-ctx")));

    /**
     * By default the engine reserves 16 GiB on any box, which would leave a small one almost nothing. Upstream has seen
     * the GPU fault with more than 95 GiB in use.
     */
    private static final EngineProfile.Memory MEMORY = new EngineProfile.Memory(
            false, 512, 1024, new EngineProfile.Reserve("GGML_HRX_GTT_RESERVE_MB", 25, 16_384), 95 * 1024);

    /**
     * The fork has tensor types of its own. `1bit serve` sets the batch size itself for pictures and for embeddings,
     * and on the GPU it turns on a multi-token prediction head that is in the model's file.
     */
    private static final EngineProfile.Models MODELS = new EngineProfile.Models(
            Integer.MAX_VALUE,
            1,
            true,
            false,
            4096,
            new EngineProfile.Drafting(
                    EngineProfile.Drafting.OF_LLAMA_CPP, false, List.of(), List.of("--mtp"), List.of("--no-mtp")));

    private HrxProfile() {}

    /** GPU kernels compile at first use, and are kept in the folder of this name in the unit's cache. */
    static EngineProfile withCache(String name) {
        var variables = new HashMap<String, String>();
        LLAMA_SERVER_FLAGS.forEach(
                (variable, flags) -> flags.forEach(flag -> variables.put(flag, "LLAMA_ARG_" + variable)));
        return new EngineProfile(
                EngineProfile.FORMAT,
                "HRX",
                "HRX0",
                HrxEngine.LIBRARIES,
                CACHE,
                onGpu("/var/cache/1bit-serve/" + name),
                onCpu(),
                new EngineProfile.Options("-m", "--alias", "--host", "--port", "--ctx-size", variables),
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
                        "/v1/responses",
                        "/v1/embeddings",
                        "/v1/rerank"),
                MEMORY,
                List.of("HRX finds the GPU", "the probe model answers on the GPU"),
                MODELS);
    }

    private static EngineProfile.Launch onGpu(String cache) {
        return new EngineProfile.Launch(
                Map.ofEntries(
                        Map.entry("LD_LIBRARY_PATH", HrxEngine.LIBRARIES),
                        Map.entry("IREE_HAL_AMDGPU_LIBHSA_PATH", RUNTIME),
                        Map.entry(CACHE, cache),
                        // Without these three the GPU faults. `1bit serve` would set them too, but llama-bench does
                        // not.
                        Map.entry("HSA_USE_SVM", "0"),
                        Map.entry("HSA_USERPTR_FOR_PAGED_MEM", "0"),
                        Map.entry("HRX_ALLOW_NO_SVM", "1"),
                        // By default one graph node on the CPU aborts the engine, even in the middle of a request.
                        Map.entry("ONEBIT_STRICT_DEVICE", "0")),
                serve("--device", "hrx", "--hrx-libhsa", RUNTIME));
    }

    /** CPU mode is the workaround for a faulty GPU, so nothing may run on the GPU. */
    private static EngineProfile.Launch onCpu() {
        return new EngineProfile.Launch(
                Map.ofEntries(
                        Map.entry("LD_LIBRARY_PATH", HrxEngine.LIBRARIES),
                        Map.entry("LLAMA_ARG_DEVICE", "none"),
                        // HRX finds the HSA runtime on the library path even when it is not named.
                        Map.entry("ROCR_VISIBLE_DEVICES", "-1")),
                serve("--device", "cpu"));
    }

    private static List<String> serve(String... flags) {
        return Stream.concat(SERVE.stream(), Stream.of(flags)).toList();
    }
}
