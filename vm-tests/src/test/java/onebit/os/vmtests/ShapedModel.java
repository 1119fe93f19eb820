package onebit.os.vmtests;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import onebit.os.gguf.GgufWriter;

/** Models that the real engine loads, one for each way to remember a conversation. All their weights are zero. */
final class ShapedModel {
    private static final int WIDTH = 128;
    private static final int FEED_FORWARD = 384;
    private static final int HEADS = 8;
    private static final int HEAD = 64;
    private static final int TOKENS = 8192;
    private static final int LAYERS = 12;
    private static final int STATE = 128;
    private static final int KERNEL = 4;

    private final GgufWriter gguf = new GgufWriter();
    private final String architecture;

    private ShapedModel(String architecture, int layers) {
        this.architecture = architecture;
        var bytes = IntStream.range(0, 256).mapToObj("<0x%02X>"::formatted);
        var words = IntStream.range(3 + 256, TOKENS).mapToObj("word%d"::formatted);
        // Unknown, control, control, then bytes and words.
        var types = Stream.of(List.of(2, 3, 3), Collections.nCopies(256, 6), Collections.nCopies(TOKENS - 259, 1));
        gguf.put("general.architecture", architecture);
        put("block_count", layers).put("context_length", 32_768).put("embedding_length", WIDTH);
        gguf.put(architecture + ".attention.layer_norm_rms_epsilon", 1e-5f)
                .put("tokenizer.ggml.model", "llama")
                .putStrings(
                        "tokenizer.ggml.tokens",
                        Stream.concat(Stream.of("<unk>", "<s>", "</s>"), Stream.concat(bytes, words))
                                .toList())
                .putInts(
                        "tokenizer.ggml.token_type", types.flatMap(List::stream).toList())
                .zeros("token_embd.weight", WIDTH, TOKENS)
                .zeros("output_norm.weight", WIDTH);
    }

    /** Five of every six layers have a window, which only the architecture's name says. */
    static byte[] gemma3() {
        var model = new ShapedModel("gemma3", LAYERS).attending(4).put("attention.sliding_window", 1024);
        IntStream.range(0, LAYERS).forEach(layer -> model.gemmaLayer(layer, 4, HEAD));
        return model.gguf.toBytes();
    }

    /** The header lists the windows. Their layers have other heads, and the last layers share earlier ones' caches. */
    static byte[] gemma4() {
        var slides = IntStream.range(0, LAYERS)
                .map(layer -> layer % 3 == 2 ? 0 : 1)
                .boxed()
                .toList();
        var model = new ShapedModel("gemma4", LAYERS)
                .put("feed_forward_length", FEED_FORWARD)
                .put("attention.head_count", HEADS)
                .put("attention.key_length", 2 * HEAD)
                .put("attention.value_length", 2 * HEAD)
                .put("rope.dimension_count_swa", HEAD)
                .put("attention.key_length_swa", HEAD)
                .put("attention.value_length_swa", HEAD)
                .put("attention.sliding_window", 1024)
                .put("attention.shared_kv_layers", 3)
                .put("embedding_length_per_layer_input", 0);
        model.gguf
                .putInts("gemma4.attention.sliding_window_pattern", slides)
                .putInts(
                        "gemma4.attention.head_count_kv",
                        slides.stream().map(window -> window == 1 ? 8 : 1).toList())
                .zeros("rope_freqs.weight", HEAD);
        for (int layer = 0; layer < LAYERS; layer++) {
            model.gemmaLayer(layer, slides.get(layer) == 1 ? 8 : 1, slides.get(layer) == 1 ? HEAD : 2 * HEAD);
        }
        return model.gguf.toBytes();
    }

    /** Latent attention (MLA). */
    static byte[] deepseek2() {
        int latent = 512;
        int rank = 64;
        var model = new ShapedModel("deepseek2", LAYERS)
                .put("feed_forward_length", FEED_FORWARD)
                .put("leading_dense_block_count", LAYERS)
                .put("expert_feed_forward_length", FEED_FORWARD)
                .put("expert_shared_count", 1)
                .put("rope.dimension_count", HEAD)
                .put("attention.head_count", HEADS)
                .put("attention.head_count_kv", 1)
                .put("attention.q_lora_rank", rank)
                .put("attention.kv_lora_rank", latent)
                .put("attention.key_length", latent + HEAD)
                .put("attention.value_length", latent)
                .put("attention.key_length_mla", 2 * HEAD)
                .put("attention.value_length_mla", HEAD);
        for (int layer = 0; layer < LAYERS; layer++) {
            model.norms(layer, "attn_norm", "ffn_norm")
                    .weight(layer, "attn_q_a_norm", rank)
                    .weight(layer, "attn_kv_a_norm", latent)
                    .weight(layer, "attn_q_a", WIDTH, rank)
                    .weight(layer, "attn_q_b", rank, HEADS * 2 * HEAD)
                    .weight(layer, "attn_kv_a_mqa", WIDTH, latent + HEAD)
                    .weight(layer, "attn_k_b", HEAD, latent, HEADS)
                    .weight(layer, "attn_v_b", latent, HEAD, HEADS)
                    .weight(layer, "attn_output", HEADS * HEAD, WIDTH)
                    .feedForward(layer);
        }
        return model.gguf.toBytes();
    }

    /** Only recurrent layers. */
    static byte[] mamba2() {
        int inner = 2 * WIDTH;
        int heads = 4;
        int convolved = inner + 2 * STATE;
        var model = new ShapedModel("mamba2", LAYERS)
                .put("feed_forward_length", 0)
                .put("attention.head_count", 0)
                .recurrent(inner, heads, 1);
        for (int layer = 0; layer < LAYERS; layer++) {
            model.norms(layer, "attn_norm")
                    .weight(layer, "ssm_in", WIDTH, inner + convolved + heads)
                    .weight(layer, "ssm_conv1d", KERNEL, convolved)
                    .tensor(layer, "ssm_conv1d.bias", convolved)
                    .tensor(layer, "ssm_dt.bias", heads)
                    .tensor(layer, "ssm_a", 1, heads)
                    .tensor(layer, "ssm_d", 1, heads)
                    .weight(layer, "ssm_norm", inner, 1)
                    .weight(layer, "ssm_out", inner, WIDTH);
        }
        return model.gguf.toBytes();
    }

    /** Three of every four layers are recurrent. Without them it is an MTP head in a file of its own. */
    static byte[] qwen35(boolean withLayers, boolean withMtpHead) {
        int heads = 8;
        int inner = heads * STATE;
        int convolved = inner + 2 * 2 * STATE;
        var model = new ShapedModel("qwen35", withMtpHead ? LAYERS + 1 : LAYERS)
                .attending(4)
                .recurrent(inner, heads, 2)
                .put("full_attention_interval", 4)
                .put("nextn_predict_layers", withMtpHead ? 1 : 0)
                .put("rope.dimension_count", HEAD);
        model.gguf.putInts("qwen35.rope.dimension_sections", List.of(11, 11, 10, 0));
        for (int layer = withLayers ? 0 : LAYERS; layer < (withMtpHead ? LAYERS + 1 : LAYERS); layer++) {
            model.norms(layer, "attn_norm", "post_attention_norm").feedForward(layer);
            if (layer % 4 == 3 || layer == LAYERS) {
                model.attention(layer, 2 * HEADS, 4, HEAD);
            } else {
                model.weight(layer, "attn_qkv", WIDTH, convolved)
                        .weight(layer, "attn_gate", WIDTH, inner)
                        .weight(layer, "ssm_conv1d", KERNEL, convolved)
                        .tensor(layer, "ssm_dt.bias", heads)
                        .tensor(layer, "ssm_a", heads)
                        .weight(layer, "ssm_beta", WIDTH, heads)
                        .weight(layer, "ssm_alpha", WIDTH, heads)
                        .weight(layer, "ssm_norm", STATE)
                        .weight(layer, "ssm_out", inner, WIDTH);
            }
        }
        if (withMtpHead) {
            model.weight(LAYERS, "nextn.eh_proj", 2 * WIDTH, WIDTH).norms(LAYERS, "nextn.enorm", "nextn.hnorm");
        }
        return model.gguf.toBytes();
    }

    /** A decoder that embeds, with llama.cpp's number for a way to pool. */
    static byte[] qwen3(int pooling) {
        var model = new ShapedModel("qwen3", 4).attending(2).put("pooling_type", pooling);
        for (int layer = 0; layer < 4; layer++) {
            model.norms(layer, "attn_norm", "ffn_norm")
                    .attention(layer, HEADS, 2, HEAD)
                    .feedForward(layer);
        }
        return model.gguf.toBytes();
    }

    private ShapedModel attending(int cachedHeads) {
        return put("feed_forward_length", FEED_FORWARD)
                .put("attention.head_count", HEADS)
                .put("attention.head_count_kv", cachedHeads)
                .put("attention.key_length", HEAD)
                .put("attention.value_length", HEAD);
    }

    private ShapedModel recurrent(int inner, int heads, int groups) {
        return put("ssm.conv_kernel", KERNEL)
                .put("ssm.inner_size", inner)
                .put("ssm.state_size", STATE)
                .put("ssm.time_step_rank", heads)
                .put("ssm.group_count", groups);
    }

    private void gemmaLayer(int layer, int cachedHeads, int head) {
        norms(layer, "attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm")
                .attention(layer, HEADS, cachedHeads, head)
                .feedForward(layer);
    }

    private ShapedModel attention(int layer, int queryHeads, int cachedHeads, int head) {
        return weight(layer, "attn_q", WIDTH, queryHeads * head)
                .weight(layer, "attn_k", WIDTH, cachedHeads * head)
                .weight(layer, "attn_v", WIDTH, cachedHeads * head)
                .weight(layer, "attn_output", HEADS * head, WIDTH)
                .weight(layer, "attn_q_norm", head)
                .weight(layer, "attn_k_norm", head);
    }

    private void feedForward(int layer) {
        weight(layer, "ffn_gate", WIDTH, FEED_FORWARD)
                .weight(layer, "ffn_up", WIDTH, FEED_FORWARD)
                .weight(layer, "ffn_down", FEED_FORWARD, WIDTH);
    }

    private ShapedModel norms(int layer, String... names) {
        Stream.of(names).forEach(name -> weight(layer, name, WIDTH));
        return this;
    }

    private ShapedModel weight(int layer, String name, int... shape) {
        return tensor(layer, name + ".weight", shape);
    }

    private ShapedModel tensor(int layer, String name, int... shape) {
        gguf.zeros("blk.%d.%s".formatted(layer, name), shape);
        return this;
    }

    private ShapedModel put(String key, int value) {
        gguf.put(architecture + "." + key, value);
        return this;
    }
}
