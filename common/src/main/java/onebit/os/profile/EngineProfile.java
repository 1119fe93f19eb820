package onebit.os.profile;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;

/**
 * What the box, {@code test} and {@code gate} need to know of an engine. Every image carries it at {@link #PATH}.
 *
 * @param backend the name of its GPU back end in ggml
 * @param device the name that ggml gives the GPU
 * @param toolFolder where llama-bench and llama.cpp's other tools are
 * @param cacheVariable the variable of {@code onGpu} that names the folder for compiled GPU code
 * @param routes the HTTP paths that it answers, each for a model of the right kind
 * @param gpuChecks what a test without a GPU must report as not run
 */
public record EngineProfile(
        int format,
        String backend,
        String device,
        String toolFolder,
        String cacheVariable,
        Launch onGpu,
        Launch onCpu,
        Options options,
        List<String> routes,
        Memory memory,
        List<String> gpuChecks,
        Models models) {
    public static final int FORMAT = 1;
    public static final String PATH = "/usr/share/1bit-os/engine.json";

    /** How it is started on one device. The box adds the model, its name, and the address to listen on. */
    public record Launch(Map<String, String> environment, List<String> command) {
        public Launch {
            // Sorted, so that the script and the cache keys are deterministic.
            environment = new TreeMap<>(environment);
        }
    }

    /**
     * The flags for what the box itself sets.
     *
     * @param variables llama-server's flags that it takes only through the environment, each with its variable
     */
    public record Options(
            String model, String alias, String host, String port, String context, Map<String, String> variables) {
        public Options {
            variables = new TreeMap<>(variables);
        }
    }

    /**
     * What decides whether a model fits.
     *
     * @param usesVram whether a model can lie in the memory that the firmware sets aside for the GPU
     * @param workingMib what it needs beside a model's weights and cache
     * @param headroomMib the system memory that must still be free after that
     * @param limitMib the most of the GPU's memory that models may take unless the owner says more, or 0 for no limit
     */
    public record Memory(boolean usesVram, int workingMib, int headroomMib, Reserve reserve, int limitMib) {}

    /** The part of the GPU's shared memory that the engine leaves unused, and the variable that tells it so, in MiB. */
    public record Reserve(String variable, int percent, int maxMib) {
        public static final Reserve NONE = new Reserve("", 0, 0);

        /** The argument and the result are in bytes. */
        public long of(long sharedMemory) {
            return Math.min((sharedMemory >> 20) * percent / 100, maxMib) << 20;
        }
    }

    /**
     * What the engine can do with a model.
     *
     * @param tensorTypes it reads ggml's types with a number below this one
     * @param maxSlots how many requests the box lets one model answer at once
     * @param slotsShareCache whether its slots have one cache between them, and not a part of the context each
     * @param embedsInPieces whether a decoder can embed an input that is longer than the micro-batch
     * @param pictureBatch the micro-batch size that it sets for a model with a projector, or 0
     */
    public record Models(
            int tensorTypes,
            int maxSlots,
            boolean slotsShareCache,
            boolean embedsInPieces,
            int pictureBatch,
            Drafting drafting) {
        /** For an image whose profile does not say. */
        public static final Models PLAIN = new Models(
                Integer.MAX_VALUE, 1, false, false, 0, new Drafting(List.of(), false, List.of(), List.of(), List.of()));
    }

    /**
     * The flags for drafting with an MTP head.
     *
     * @param ownHead for a head that is in the model's file
     * @param headFile for one in a file of its own, whose path follows
     * @param off for a model that has a head and is not to use it
     */
    public record Drafting(
            List<String> architectures,
            boolean ownHeadOnCpu,
            List<String> ownHead,
            List<String> headFile,
            List<String> off) {
        /** The architectures for which llama.cpp can run an MTP head. With any other, it fails to load the model. */
        public static final List<String> OF_LLAMA_CPP = List.of(
                "bailingmoe3",
                "cohere2moe",
                "deepseek2",
                "deepseek32",
                "deepseek4",
                "gemma4",
                "glm-dsa",
                "glm4moe",
                "glm5-next",
                "hy_v3",
                "mimo2",
                "nemotron_h_moe",
                "qwen35",
                "qwen35moe",
                "qwen3next",
                "qwen4exp",
                "step35");
    }

    public static EngineProfile parse(String json) throws Malformed {
        try {
            var tree = Json.MAPPER.readTree(json);
            Malformed.unless(tree.path("format").asInt(0) == FORMAT, "its engine's profile is from a newer 1bit-os");
            tree.asObject().putIfAbsent("models", Json.MAPPER.valueToTree(Models.PLAIN));
            return Json.MAPPER
                    .readerFor(EngineProfile.class)
                    .with(
                            DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
                            DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                    .readValue(tree);
        } catch (JacksonException e) {
            throw new Malformed("its engine's profile is damaged: " + e.getOriginalMessage());
        }
    }

    public Launch on(boolean gpu) {
        return gpu ? onGpu : onCpu;
    }
}
