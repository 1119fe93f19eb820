package onebit.os.model;

import java.util.Optional;
import onebit.os.gguf.GgufHeader;

/** What a model is for. Each kind has a default model of its own. */
public enum ModelKind {
    CHAT,
    EMBEDDING,
    RERANKING;

    /** llama.cpp's numbers for the ways to make one vector of a text's tokens. */
    static final long POOLS_LAST_TOKEN = 3;

    private static final long POOLS_TO_RANK = 4;

    static ModelKind of(GgufHeader header) {
        long pooling = header.own("pooling_type", 0);
        boolean encoder = new Layers(header).isEncoder();
        // The converter gives BERT's cross-encoders a classifier, and no pooling type.
        if (pooling == POOLS_TO_RANK
                || (encoder && pooling == 0 && header.tensors().has("cls."))) {
            return RERANKING;
        }
        // A diffusion model is not causal either, but has an output layer.
        return pooling > 0 || (encoder && !header.tensors().has("output.weight")) ? EMBEDDING : CHAT;
    }

    /** Empty unless the owner's flags decide it. */
    static Optional<ModelKind> of(EngineFlags flags) {
        if (flags.has("--reranking", "--rerank") || flags.value("--pooling").equals(Optional.of("rank"))) {
            return Optional.of(RERANKING);
        }
        return flags.has("--embeddings", "--embedding") ? Optional.of(EMBEDDING) : Optional.empty();
    }

    /** The link in /var/lib/1bit that names its default. The chat model's is the one that every version boots with. */
    public String defaultLink() {
        return switch (this) {
            case CHAT -> "model";
            case EMBEDDING -> "embedding-model";
            case RERANKING -> "reranking-model";
        };
    }
}
