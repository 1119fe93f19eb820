package onebit.os.agent.gateway;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.model.ModelKind;
import org.jspecify.annotations.Nullable;

/** The paths that go to an engine. An engine's profile lists the first path of each route that it has. */
enum Route {
    CHAT(ModelKind.CHAT, "/v1/chat/completions", "/chat/completions"),
    COMPLETIONS(ModelKind.CHAT, "/v1/completions", "/completions", "/completion", "/infill"),
    RESPONSES(ModelKind.CHAT, "/v1/responses", "/responses"),
    MESSAGES(ModelKind.CHAT, "/v1/messages"),
    COUNT_TOKENS(ModelKind.CHAT, "/v1/messages/count_tokens"),
    EMBEDDINGS(ModelKind.EMBEDDING, "/v1/embeddings", "/embeddings", "/embedding"),
    RERANK(ModelKind.RERANKING, "/v1/rerank", "/rerank", "/v1/reranking", "/reranking"),
    /** Any other path, such as /tokenize or /props. It is forwarded to a model of any kind, whose engine checks it. */
    OTHER(null, "other");

    private static final Map<String, Route> BY_PATH = new HashMap<>();

    static {
        for (var route : values()) {
            for (var path : route.paths) {
                BY_PATH.put(path, route);
            }
        }
    }

    private final @Nullable ModelKind kind;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> paths;

    Route(@Nullable ModelKind kind, String... paths) {
        this.kind = kind;
        this.paths = List.of(paths);
    }

    static Route of(String path) {
        return BY_PATH.getOrDefault(path, OTHER);
    }

    String path() {
        return paths.getFirst();
    }

    Optional<ModelKind> kind() {
        return Optional.ofNullable(kind);
    }

    boolean needsMessages() {
        return this == CHAT || this == MESSAGES || this == COUNT_TOKENS;
    }
}
