package onebit.os.model;

import java.util.stream.IntStream;
import onebit.os.gguf.GgufHeader;
import onebit.os.gguf.TensorType;

/**
 * The buffers that llama.cpp allocates for a model, in bytes.
 *
 * @param weights including those of the projector and the MTP head
 * @param cache the keys, values and recurrent states of all slots
 * @param compute for one micro-batch
 * @param checkpoint the state that the engine copies so that it can rewind one conversation; 0 if it needs no copy
 */
public record MemoryEstimate(long weights, long cache, long compute, long checkpoint) {
    /** llama.cpp rounds each cache up to this many tokens. */
    static final int PADDING = 256;

    /** The engine drafts three tokens, and keeps a recurrent state for each, beside the present one. */
    private static final int STATES_WHILE_DRAFTING = 4;
    /** A header can hold any numbers, and the sums must not overflow. */
    private static final double MAX_BYTES = 1L << 58;

    /**
     * How the engine runs the model.
     *
     * @param context of one slot
     * @param sharedCache whether all slots use one cache of that size
     */
    record Run(
            long context,
            int slots,
            boolean sharedCache,
            long microBatch,
            boolean sees,
            boolean drafts,
            boolean onGpu,
            EngineFlags flags) {}

    public long total() {
        return weights + cache + compute;
    }

    static MemoryEstimate of(ModelContents model, Run run) {
        var layers = new Layers(model.header());
        double keyBytes = cacheType(run, "--cache-type-k", "-ctk");
        double valueBytes = cacheType(run, "--cache-type-v", "-ctv");
        double cache = 0;
        double checkpoint = 0;
        for (int layer = 0; layer < layers.count(); layer++) {
            double token = layers.keyWidth(layer) * keyBytes + layers.valueWidth(layer) * valueBytes;
            double state = layers.stateWidth(layer) * Float.BYTES;
            boolean slides = layers.hasWindow(layer) && !run.flags().has("--swa-full");
            cache += token * (double) (slides ? windowCells(layers, run) : cells(run));
            cache += state * run.slots() * (run.drafts() ? STATES_WHILE_DRAFTING : 1);
            checkpoint += state + (slides ? token * (double) Math.min(layers.window(), run.context()) : 0);
        }
        if (run.drafts()) {
            // The head's own cache has 16 bits whatever the model's has.
            double token = (layers.keyWidth(layers.count()) + layers.valueWidth(layers.count())) * Short.BYTES;
            cache += token * (double) cells(run) * Math.max(1, layers.mtpCount());
        }
        return new MemoryEstimate(
                bytes(weights(model, run)), bytes(cache), bytes(compute(model, run)), bytes(checkpoint));
    }

    private static double weights(ModelContents model, Run run) {
        var tensors = model.header().tensors();
        // The input embeddings stay in system memory, so a model that reuses them for its output needs a second copy.
        long copied = run.onGpu() && !tensors.has("output.weight") && !new Layers(model.header()).isEncoder()
                ? tensors.bytes().getOrDefault("token_embd.weight", 0L)
                : 0;
        return (double) model.weights()
                + (double) copied
                + (double) (run.sees() ? model.sizeOf(Companion.PROJECTOR) : 0)
                + (double) (run.drafts() ? model.sizeOf(Companion.MTP_HEAD) : 0);
    }

    private static double compute(ModelContents model, Run run) {
        var header = model.header();
        var layers = new Layers(header);
        double batch = (double) Math.min(run.microBatch(), run.context() * run.slots());
        double width = (double) header.own("embedding_length", 0);
        double attended = layers.isEncoder() ? batch : hasAttention(layers) ? (double) run.context() : 0;
        // The attention mask has 16 bits for each pair of tokens. Without flash attention each head has 32 more.
        double pair = run.flags().value("--flash-attn", "-fa").orElse("auto").matches("off|0|false|disabled")
                ? Float.BYTES * (1 + (double) header.own("attention.head_count", 0, 0))
                : Short.BYTES;
        // A GPU holds its own copy of the mask.
        double mask = attended * (pair + (run.onGpu() ? Short.BYTES : 0));
        double graph = batch * (mask + Float.BYTES * (4 * width + widestStep(header, layers)));
        return graph * (run.drafts() ? 2 : 1) + (run.sees() ? (double) model.sizeOf(Companion.PROJECTOR) / 4 : 0);
    }

    private static boolean hasAttention(Layers layers) {
        return IntStream.range(0, layers.count()).anyMatch(layer -> layers.keyWidth(layer) > 0);
    }

    /** The values that one token needs at once in a layer: for its experts, its state, its heads or its feed-forward. */
    private static double widestStep(GgufHeader header, Layers layers) {
        double experts = (double) header.own("expert_used_count", 0)
                * (double) Math.max(header.own("expert_feed_forward_length", 0, 0), header.own("embedding_length", 0));
        double recurrent = 2 * (double) header.own("ssm.inner_size", 0);
        double attention = (double) header.own("attention.head_count", 0, 0)
                * ((double) header.own("attention.key_length", 0) + (double) header.own("attention.value_length", 0));
        double feedForward = IntStream.range(0, layers.count())
                .mapToDouble(layer -> (double) header.own("feed_forward_length", layer, 0))
                .reduce(Math.max(experts, recurrent), Math::max);
        return Math.max(attention, 3 * feedForward);
    }

    private static long cells(Run run) {
        return padded(run.context()) * (run.sharedCache() ? 1 : run.slots());
    }

    // Beside the window there is room for the micro-batch that comes in.
    private static long windowCells(Layers layers, Run run) {
        long window = Math.min(layers.window(), run.context());
        return run.sharedCache()
                ? padded(Math.min(run.context(), window * run.slots() + run.microBatch()))
                : padded(Math.min(run.context(), window + run.microBatch())) * run.slots();
    }

    private static long padded(long tokens) {
        return Math.ceilDiv(tokens, PADDING) * PADDING;
    }

    private static double cacheType(Run run, String... flag) {
        return run.flags()
                .value(flag)
                .flatMap(TensorType::named)
                .orElse(TensorType.F16)
                .bytesPerValue();
    }

    private static long bytes(double count) {
        return (long) Math.clamp(count, 0, MAX_BYTES);
    }
}
