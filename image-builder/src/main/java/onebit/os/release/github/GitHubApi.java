package onebit.os.release.github;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Json;
import onebit.os.base.Progress;
import onebit.os.base.Proxies;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.release.Target;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Requests to one repository of GitHub's REST API, with its paging and its rate limits. */
final class GitHubApi {
    private static final int TRIES = 4;
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(65);
    private static final Pattern NEXT_PAGE = Pattern.compile("<([^>]+)>;\\s*rel=\"next\"");

    private final HttpClient client;
    private final URI repository;
    private final String token;

    GitHubApi(URI repository, String token) {
        this.repository = repository;
        this.token = token;
        this.client = Proxies.clientFor(repository).build();
    }

    /** Empty for a 404. */
    Optional<JsonNode> find(String path) throws IOException {
        var response = send(request(at(path)));
        if (response.statusCode() == 404) {
            response.body().close();
            return Optional.empty();
        }
        return Optional.of(json(response));
    }

    List<JsonNode> list(String path) throws IOException {
        var items = new ArrayList<JsonNode>();
        for (var page = Optional.of(at(path + "?per_page=100")); page.isPresent(); ) {
            var response = send(request(page.orElseThrow()));
            json(response).forEach(items::add);
            page = NEXT_PAGE
                    .matcher(response.headers().firstValue("Link").orElse(""))
                    .results()
                    .map(link -> URI.create(link.group(1)))
                    .findFirst();
        }
        return items;
    }

    JsonNode call(String method, String path, Map<String, ?> body) throws IOException {
        return json(send(request(at(path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(Json.MAPPER.writeValueAsString(body)))));
    }

    void delete(String path) throws IOException {
        json(send(request(at(path)).DELETE()));
    }

    void upload(JsonNode release, Path file) throws IOException {
        var address = StringUtils.substringBefore(release.path("upload_url").asString(), '{') + "?name="
                + URLEncoder.encode(String.valueOf(file.getFileName()), UTF_8);
        json(send(request(URI.create(address))
                .timeout(Duration.ofHours(2))
                .header("Content-Type", "application/octet-stream")
                .POST(HttpRequest.BodyPublishers.ofFile(file))));
    }

    /** GitHub sends an asset's bytes, or redirects to another host, which must not get the token. */
    InputStream download(String path) throws IOException {
        var response = send(request(at(path)).setHeader("Accept", "application/octet-stream"));
        if (response.statusCode() != 302) {
            return checked(response);
        }
        response.body().close();
        var location =
                response.uri().resolve(response.headers().firstValue("Location").orElse(""));
        try {
            return Http.retrying(() -> Http.get(location, 0)).body();
        } catch (Http.Unreachable e) {
            throw unreachable(location, e.getMessage());
        }
    }

    private URI at(String path) {
        return URI.create(repository + path);
    }

    private HttpRequest.Builder request(URI address) {
        return HttpRequest.newBuilder(address)
                .timeout(Duration.ofMinutes(1))
                .header("Authorization", "Bearer " + token)
                .header("Accept", "application/vnd.github+json")
                .header("X-GitHub-Api-Version", "2022-11-28")
                .header("User-Agent", "1bit-os");
    }

    /** Repeats only what was turned away or redirected: after any other fault, a write may have taken effect. */
    private HttpResponse<InputStream> send(HttpRequest.Builder builder) throws IOException {
        for (int attempt = 1; ; attempt++) {
            var response = sendOnce(builder.build());
            int status = response.statusCode();
            var moved = response.headers()
                    .firstValue("Location")
                    .map(response.uri()::resolve)
                    .filter(to -> Http.sameOrigin(to, response.uri()));
            if ((status == 301 || status == 307) && moved.isPresent() && attempt < TRIES) {
                // The repository was renamed, or has a new owner.
                response.body().close();
                builder.uri(moved.orElseThrow());
            } else if (status == 403 || status == 429) {
                var said = complaintIn(response);
                var wait = rateLimit(response, said).orElseThrow(() -> refusal(response, said));
                if (attempt >= TRIES || wait.compareTo(LONGEST_WAIT) > 0) {
                    throw unreachable(response.uri(), "the token's rate limit is used up");
                }
                Progress.step("Waiting %s for GitHub's rate limit".formatted(Text.seconds(wait)));
                Task.sleep(wait);
            } else {
                return response;
            }
        }
    }

    private HttpResponse<InputStream> sendOnce(HttpRequest request) throws IOException {
        try {
            return client.send(request, HttpResponse.BodyHandlers.ofInputStream());
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        } catch (IOException e) {
            throw unreachable(request.uri(), e.toString());
        }
    }

    private static Optional<Duration> rateLimit(HttpResponse<?> response, String said) {
        var headers = response.headers();
        var after = headers.firstValueAsLong("Retry-After");
        if (after.isPresent()) {
            return Optional.of(Duration.ofSeconds(after.getAsLong()));
        }
        if (headers.firstValueAsLong("X-RateLimit-Remaining").orElse(1) == 0) {
            long reset = headers.firstValueAsLong("X-RateLimit-Reset").orElse(0);
            return Optional.of(
                    Duration.ofSeconds(Math.max(0, reset - Instant.now().getEpochSecond()) + 1));
        }
        return response.statusCode() == 429 || said.contains("rate limit")
                ? Optional.of(Duration.ofMinutes(1))
                : Optional.empty();
    }

    private static JsonNode json(HttpResponse<InputStream> response) throws IOException {
        try (var body = checked(response)) {
            return Json.MAPPER.readTree(body);
        } catch (JacksonException _) {
            throw unreachable(response.uri(), "its answer is not JSON");
        }
    }

    private static InputStream checked(HttpResponse<InputStream> response) throws IOException {
        int status = response.statusCode();
        if (status / 100 == 2) {
            return response.body();
        }
        var said = complaintIn(response);
        throw status >= 500 ? unreachable(response.uri(), "HTTP " + status) : refusal(response, said);
    }

    private static String complaintIn(HttpResponse<InputStream> response) throws IOException {
        try (var body = response.body()) {
            return StringUtils.normalizeSpace(new String(body.readNBytes(500), UTF_8));
        }
    }

    private static BadInput refusal(HttpResponse<?> response, String said) {
        return Target.refusal(
                "GitHub answered %d to %s %s: %s"
                        .formatted(
                                response.statusCode(), response.request().method(), Http.shown(response.uri()), said),
                "check the repository's name, and that the token may write its contents");
    }

    private static TryLater unreachable(URI address, @Nullable String why) {
        return new TryLater("cannot reach %s: %s".formatted(Http.shown(address), why), "try again later");
    }
}
