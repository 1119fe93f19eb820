package onebit.os.model;

import static java.util.Map.entry;

import java.util.Map;
import java.util.Set;
import onebit.os.gguf.GgufHeader;

/** What each layer of a model remembers of a conversation, as llama.cpp reads that from the header. */
record Layers(GgufHeader header) {
    /**
     * Headers often leave out which layers have a sliding window. With n here, the last of every n layers has none;
     * with -n, the first.
     */
    private static final Map<String, Integer> WINDOW_PERIODS = Map.ofEntries(
            entry("afmoe", 4),
            entry("cohere2", 4),
            entry("cohere2moe", -4),
            entry("exaone-moe", 4),
            entry("exaone4", 4),
            entry("gemma2", 2),
            entry("gemma3", 6),
            entry("gemma3n", 5),
            entry("gpt-oss", 2),
            entry("laguna", -4),
            entry("llama4", 4),
            entry("mellum", 4),
            entry("muse-glimmer", 4),
            entry("olmo2", 4),
            entry("plamo3", 8),
            entry("smallthinker", -4));

    /** Llama 4's header does not give the size of its chunks. */
    private static final long LLAMA_4_WINDOW = 8192;
    /** In Gemma 3n only this many first layers have a cache, which its header does not say. */
    private static final int GEMMA_3N_CACHED_LAYERS = 20;

    /** Architectures in which every layer has both attention and a recurrent state. */
    private static final Set<String> PARALLEL_HYBRIDS = Set.of("falcon-h1");

    private static final String WINDOW_PATTERN = "attention.sliding_window_pattern";

    /** The number of layers, without the MTP head's, which come last. */
    int count() {
        return Math.clamp(header.own("block_count", 0) - mtpCount(), 0, GgufHeader.MAX_LAYERS);
    }

    int mtpCount() {
        return (int) Math.min(header.own("nextn_predict_layers", 0), GgufHeader.MAX_LAYERS);
    }

    boolean hasMtpHead() {
        return mtpCount() > 0 && header.tensors().has("blk.nextn.");
    }

    /** An encoder reads its whole input at once, and keeps nothing. */
    boolean isEncoder() {
        return header.own("attention.causal", 1) == 0;
    }

    long window() {
        return header.own("attention.sliding_window", header.architecture().equals("llama4") ? LLAMA_4_WINDOW : 0);
    }

    boolean hasWindow(int layer) {
        if (window() == 0) {
            return false;
        }
        if (header.ownList(WINDOW_PATTERN).isPresent()) {
            return header.own(WINDOW_PATTERN, layer, 0) != 0;
        }
        int usual = WINDOW_PERIODS.getOrDefault(header.architecture(), 1);
        long period = header.own(WINDOW_PATTERN, Math.abs(usual));
        return period == 0 || layer % period != (usual < 0 ? 0 : period - 1);
    }

    /** The number of values that one token takes in a layer's key cache. */
    double keyWidth(int layer) {
        // Sparse attention has a second, small cache of keys to choose by.
        return cachedHeads(layer) == 0
                ? 0
                : cachedHeads(layer) * headWidth("key", layer) + (double) header.own("attention.indexer.key_length", 0);
    }

    /** With latent attention (MLA) the values are a part of the keys. */
    double valueWidth(int layer) {
        return header.own("attention.key_length_mla", 0) > 0 ? 0 : cachedHeads(layer) * headWidth("value", layer);
    }

    /** The number of values in one conversation's recurrent state for a layer. */
    double stateWidth(int layer) {
        // A layer of Nemotron-H that has a feed-forward part has nothing else.
        boolean onlyFeedsForward =
                header.architecture().startsWith("nemotron_h") && header.own("feed_forward_length", layer, 0) > 0;
        if (onlyFeedsForward || !(isRecurrent(layer) || PARALLEL_HYBRIDS.contains(header.architecture()))) {
            return 0;
        }
        double width = number("embedding_length");
        double earlierTokens = Math.max(0, number("ssm.conv_kernel") - 1);
        if (number("wkv.head_size") > 0) {
            return width * (number("wkv.head_size") + (double) header.own("token_shift_count", 2));
        }
        if (number("shortconv.l_cache") > 0) {
            return width * (number("shortconv.l_cache") - 1);
        }
        if (number("kda.head_dim") > 0) {
            return number("attention.head_count")
                    * number("kda.head_dim")
                    * (number("kda.head_dim") + 3 * earlierTokens);
        }
        double state = number("ssm.state_size");
        double inner = number("ssm.inner_size");
        return state * inner + earlierTokens * (inner + 2 * number("ssm.group_count") * state);
    }

    private boolean isRecurrent(int layer) {
        if (header.ownList("attention.recurrent_layers").isPresent()) {
            return header.own("attention.recurrent_layers", layer, 0) != 0;
        }
        boolean deltaNet = header.architecture().matches("qwen3next|qwen35.*");
        long interval = header.own("full_attention_interval", deltaNet ? 4 : 0);
        return interval > 0 ? (layer + 1) % interval != 0 : heads(layer) == 0 || number("wkv.head_size") > 0;
    }

    private double cachedHeads(int layer) {
        if (layer >= count()) {
            // An MTP head attends as the model's last layer does, whether or not the header lists it.
            return Math.max(heads(layer), heads(Math.max(0, count() - 1)));
        }
        long own = header.architecture().equals("gemma3n")
                ? GEMMA_3N_CACHED_LAYERS
                : count() - header.own("attention.shared_kv_layers", 0);
        return isEncoder() || isRecurrent(layer) || layer >= own ? 0 : heads(layer);
    }

    private double heads(int layer) {
        return (double) header.own("attention.head_count_kv", layer, header.own("attention.head_count", layer, 0));
    }

    private double headWidth(String part, int layer) {
        long usual = header.own(
                "attention.%s_length".formatted(part),
                header.own("embedding_length", 0) / Math.max(1, header.own("attention.head_count", layer, 0)));
        return (double) (hasWindow(layer) ? header.own("attention.%s_length_swa".formatted(part), usual) : usual);
    }

    private double number(String key) {
        return (double) header.own(key, 0);
    }
}
