package onebit.os.vm;

import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import okhttp3.MediaType;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import onebit.os.base.HttpFault;
import onebit.os.base.Json;
import onebit.os.base.WebClient;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** A client of a box's OpenAI-compatible API. */
public record Api(URI address, String key) {
    /** An emulated engine may be silent for long. The callers watch the VM meanwhile. */
    private static final Duration NO_LIMIT = Duration.ZERO;

    /** Room for a model that reasons although it is asked not to. */
    private static final int MAX_TOKENS = 1024;

    /** The status of /health, or 0 when nothing answers within {@code patience}. */
    public int health(Duration patience) throws IOException {
        return statusOrZero(request("/health"), patience);
    }

    /**
     * Whether any server answers. QEMU keeps the requests that it could not deliver, and hands a booting guest a
     * hundred at once. nginx refuses this method by itself, so none of them costs the gateway anything.
     */
    boolean isReachable(Duration patience) throws IOException {
        return statusOrZero(request("/").method("TRACE", null), patience) != 0;
    }

    private static int statusOrZero(Request.Builder request, Duration patience) throws IOException {
        try (var response = send(request, patience)) {
            return response.code();
        } catch (HttpFault _) {
            return 0;
        }
    }

    /** The status of a GET with this Authorization header, or with none. */
    public int status(String path, Optional<String> authorization) throws IOException {
        var request = request(path);
        authorization.ifPresent(value -> request.header("Authorization", value));
        try (var response = send(request, NO_LIMIT)) {
            return response.code();
        }
    }

    public String ask(String prompt) throws IOException {
        try (var response = chat(prompt, false)) {
            return parse(response.body().string())
                    .at("/choices/0/message/content")
                    .asString("");
        }
    }

    /** Hands over each piece of the answer as it arrives. */
    public void stream(String prompt, Consumer<String> pieces) throws IOException {
        try (var response = chat(prompt, true)) {
            for (String line; (line = response.body().source().readUtf8Line()) != null; ) {
                if (!line.startsWith("data:")) {
                    continue;
                }
                var data = line.substring("data:".length()).strip();
                if (data.equals("[DONE]")) {
                    return;
                }
                var piece = parse(data).at("/choices/0/delta/content").asString("");
                if (!piece.isEmpty()) {
                    pieces.accept(piece);
                }
            }
        }
        throw new IOException("the stream ended without [DONE]");
    }

    /** The text's vector, by the default embedding model. */
    public List<Double> embed(String text) throws IOException {
        try (var response = post("/v1/embeddings", Map.of("input", text))) {
            return parse(response.body().string())
                    .at("/data/0/embedding")
                    .valueStream()
                    .map(JsonNode::asDouble)
                    .toList();
        }
    }

    /** The documents by the default reranker's scores, the best first. */
    public List<String> rerank(String query, List<String> documents) throws IOException {
        try (var response = post("/v1/rerank", Map.of("query", query, "documents", documents))) {
            return parse(response.body().string())
                    .path("results")
                    .valueStream()
                    .sorted(Comparator.comparingDouble(
                            result -> -result.path("relevance_score").asDouble(0)))
                    .map(result -> documents.get(result.path("index").asInt(0)))
                    .toList();
        }
    }

    private Response chat(String prompt, boolean stream) throws IOException {
        var body = Map.of(
                "messages",
                List.of(Map.of("role", "user", "content", prompt)),
                "temperature",
                0,
                "max_tokens",
                MAX_TOKENS,
                "chat_template_kwargs",
                Map.of("enable_thinking", false),
                "stream",
                stream);
        return post("/v1/chat/completions", body);
    }

    private Response post(String path, Map<String, ?> body) throws IOException {
        var response = send(
                request(path)
                        .header("Authorization", "Bearer " + key)
                        .post(RequestBody.create(
                                Json.MAPPER.writeValueAsBytes(body), MediaType.get("application/json"))),
                NO_LIMIT);
        if (response.code() != 200) {
            try (response) {
                throw new IOException("the API answered %d: %s"
                        .formatted(
                                response.code(),
                                StringUtils.normalizeSpace(
                                        response.peekBody(500).string())));
            }
        }
        return response;
    }

    private static JsonNode parse(String json) throws IOException {
        try {
            return Json.MAPPER.readTree(json);
        } catch (JacksonException e) {
            throw new IOException("the API's answer is not JSON: " + StringUtils.abbreviate(json, 200), e);
        }
    }

    private Request.Builder request(String path) throws IOException {
        return WebClient.request(address.resolve(path));
    }

    /** Does not retry, since the tests look for failures. Bypasses any proxy, which cannot reach a VM on this host. */
    private static Response send(Request.Builder request, Duration limit) throws IOException {
        return WebClient.send(
                request.build(),
                client -> client.proxy(Proxy.NO_PROXY).readTimeout(NO_LIMIT).callTimeout(limit));
    }
}
