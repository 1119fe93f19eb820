package onebit.os.release.github;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import onebit.os.base.Cause;
import onebit.os.base.Failure;
import onebit.os.base.Http;
import onebit.os.base.HttpFault;
import onebit.os.base.Json;
import onebit.os.base.Retries;
import onebit.os.base.TryLater;
import onebit.os.base.WebClient;
import onebit.os.release.Target;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Requests to one repository of GitHub's REST API, with its paging and its rate limits. */
final class GitHubApi {
    private static final Duration LONGEST_RATE_LIMIT = Duration.ofMinutes(65);
    private static final MediaType JSON = MediaType.get("application/json");

    private final URI repository;
    private final String token;

    GitHubApi(URI repository, String token) {
        this.repository = repository;
        this.token = token;
    }

    private record Page(JsonNode items, Optional<URI> next) {}

    /** Empty for a 404. */
    Optional<JsonNode> find(String path) throws IOException {
        return exchange(request(at(path)), GitHubApi::jsonUnlessMissing);
    }

    private static Optional<JsonNode> jsonUnlessMissing(Response response) throws IOException {
        try (response) {
            return response.code() == 404 ? Optional.empty() : Optional.of(json(response));
        }
    }

    List<JsonNode> list(String path) throws IOException {
        var items = new ArrayList<JsonNode>();
        for (var next = Optional.of(at(path + "?per_page=100")); next.isPresent(); ) {
            var page = exchange(
                    request(next.orElseThrow()),
                    response -> new Page(json(response), new Http.Response(response).nextPage()));
            page.items().forEach(items::add);
            next = page.next();
        }
        return items;
    }

    JsonNode call(String method, String path, Map<String, ?> body) throws IOException {
        return exchange(
                request(at(path)).method(method, RequestBody.create(Json.MAPPER.writeValueAsBytes(body), JSON)),
                GitHubApi::json);
    }

    /** A 404 is not an error, since a list may still show what was already deleted. */
    void delete(String path) throws IOException {
        exchange(request(at(path)).delete(), GitHubApi::jsonUnlessMissing);
    }

    /** Returns the asset. */
    JsonNode upload(JsonNode release, Path file) throws IOException {
        var address = StringUtils.substringBefore(release.path("upload_url").asString(), '{') + "?name="
                + URLEncoder.encode(String.valueOf(file.getFileName()), UTF_8);
        return exchange(
                request(URI.create(address))
                        .post(RequestBody.create(file.toFile(), MediaType.get("application/octet-stream"))),
                GitHubApi::json);
    }

    /** GitHub sends an asset's bytes, or redirects to another host, which does not get the token. */
    InputStream download(String path) throws IOException {
        return exchange(
                request(at(path)).header("Accept", "application/octet-stream"),
                response -> checked(response).body().byteStream());
    }

    private URI at(String path) {
        return URI.create(repository + path);
    }

    private Request.Builder request(URI address) throws IOException {
        return WebClient.request(address)
                .header("Authorization", "Bearer " + token)
                .header("Accept", "application/vnd.github+json")
                .header("X-GitHub-Api-Version", "2022-11-28");
    }

    /** A write is retried only after a rate limit. After any other failure, it may have taken effect. */
    private static <T> T exchange(Request.Builder builder, IOFunction<Response, T> reader) throws IOException {
        var request = builder.build();
        var address = request.url().uri();
        boolean reads = request.method().equals("GET");
        try {
            return Retries.SHARED.call(address, () -> {
                HttpFault.Unreachable turnedAway;
                try {
                    var response = WebClient.send(request, client -> reads ? client : forWriting(client));
                    if (response.code() != 403 && response.code() != 429) {
                        return reader.apply(response);
                    }
                    turnedAway = rateLimit(response);
                } catch (HttpFault.Unreachable e) {
                    if (reads) {
                        throw e;
                    }
                    throw e.asFailure(address);
                }
                throw turnedAway;
            });
        } catch (HttpFault e) {
            throw e.asFailure(address);
        }
    }

    // GitHub answers an upload only when it has stored the whole file.
    private static OkHttpClient.Builder forWriting(OkHttpClient.Builder client) {
        return client.retryOnConnectionFailure(false).readTimeout(Duration.ofMinutes(10));
    }

    /** A 403 that is not about a rate limit is thrown as a refusal. */
    private static HttpFault.Unreachable rateLimit(Response response) throws IOException {
        var said = complaintIn(response);
        var pause = WebClient.retryAfter(response);
        if (pause.isEmpty() && "0".equals(response.header("X-RateLimit-Remaining"))) {
            var reset = Instant.ofEpochSecond(NumberUtils.toLong(response.header("X-RateLimit-Reset")) + 1);
            pause = Optional.of(Duration.between(Instant.now(), reset));
        }
        if (pause.isEmpty() && response.code() == 403 && !said.contains("rate limit")) {
            throw refusal(response, said);
        }
        return new HttpFault.Unreachable(
                "the token's rate limit is used up", pause.orElse(Duration.ofMinutes(1)), LONGEST_RATE_LIMIT);
    }

    private static JsonNode json(Response response) throws IOException {
        try {
            return Json.MAPPER.readTree(checked(response).body().bytes());
        } catch (JacksonException _) {
            throw new TryLater("cannot reach %s: its answer is not JSON".formatted(shown(response)), "try again later")
                    .causedBy(Cause.NETWORK);
        }
    }

    private static Response checked(Response response) throws IOException {
        if (response.code() == 409) {
            throw new TryLater(
                    "someone else changed %s on GitHub at the same time: %s"
                            .formatted(shown(response), complaintIn(response)),
                    "publish again");
        }
        if (!WebClient.unlessBusy(response).isSuccessful()) {
            throw refusal(response, complaintIn(response));
        }
        return response;
    }

    private static String complaintIn(Response response) throws IOException {
        try (response) {
            return StringUtils.normalizeSpace(response.peekBody(500).string());
        }
    }

    private static Failure refusal(Response response, String said) {
        return Target.refusal(
                "GitHub answered %d to %s %s: %s"
                        .formatted(response.code(), response.request().method(), shown(response), said),
                "check the repository's name, and that the token may write its contents");
    }

    private static String shown(Response response) {
        return Http.shown(response.request().url().uri());
    }
}
