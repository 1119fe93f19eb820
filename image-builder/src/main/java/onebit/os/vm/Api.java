package onebit.os.vm;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Task;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** A client of a box's OpenAI-compatible API. */
public record Api(URI address, String key) {
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private static final int MAX_TOKENS = 64;

    /** The status of /health, or 0 when nothing answers within {@code patience}. */
    public int health(Duration patience) throws IOException {
        try {
            return send(HttpRequest.newBuilder(address.resolve("/health")).timeout(patience), BodyHandlers.discarding())
                    .statusCode();
        } catch (IOException _) {
            return 0;
        }
    }

    /** The status of a GET with this Authorization header, or with none. */
    public int status(String path, Optional<String> authorization) throws IOException {
        var request = HttpRequest.newBuilder(address.resolve(path));
        authorization.ifPresent(value -> request.header("Authorization", value));
        return send(request, BodyHandlers.discarding()).statusCode();
    }

    public String ask(String prompt) throws IOException {
        try (var lines = chat(prompt, false)) {
            return parse(lines.collect(joining("\n")))
                    .at("/choices/0/message/content")
                    .asString("");
        }
    }

    /** Hands over each piece of the answer as it arrives. */
    public void stream(String prompt, Consumer<String> pieces) throws IOException {
        try (var lines = chat(prompt, true)) {
            for (var events = lines.filter(line -> line.startsWith("data:")).iterator(); events.hasNext(); ) {
                var data = events.next().substring("data:".length()).strip();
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

    private Stream<String> chat(String prompt, boolean stream) throws IOException {
        var body = Map.of(
                "messages",
                List.of(Map.of("role", "user", "content", prompt)),
                "temperature",
                0,
                "max_tokens",
                MAX_TOKENS,
                "stream",
                stream);
        var response = send(
                HttpRequest.newBuilder(address.resolve("/v1/chat/completions"))
                        .header("Authorization", "Bearer " + key)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(Json.MAPPER.writeValueAsString(body))),
                BodyHandlers.ofLines());
        if (response.statusCode() != 200) {
            throw new IOException("the API answered %d: %s"
                    .formatted(response.statusCode(), response.body().limit(5).collect(joining(" "))));
        }
        return response.body();
    }

    private static JsonNode parse(String json) throws IOException {
        try {
            return Json.MAPPER.readTree(json);
        } catch (JacksonException e) {
            throw new IOException("the API's answer is not JSON: " + StringUtils.abbreviate(json, 200), e);
        }
    }

    private static <T> HttpResponse<T> send(HttpRequest.Builder request, HttpResponse.BodyHandler<T> handler)
            throws IOException {
        try {
            return CLIENT.send(request.build(), handler);
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
    }
}
