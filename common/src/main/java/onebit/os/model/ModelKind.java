package onebit.os.model;

/** What a model is for. Each kind has a default model of its own. */
public enum ModelKind {
    CHAT,
    EMBEDDING,
    RERANKING
}
