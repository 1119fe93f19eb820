package onebit.os.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import tools.jackson.databind.node.ObjectNode;

/** The part of GitHub's REST API that releases use, on loopback, for the repository o/r. Pages hold two items. */
public final class TestGitHub implements AutoCloseable {
    public static final String TOKEN = "a-token-for-tests";

    /** "METHOD path" of each request. */
    public final List<String> requests = new CopyOnWriteArrayList<>();
    /** For the next uploads: "starter" answers 502 and leaves an empty asset, "corrupt" keeps wrong bytes. */
    public final Queue<String> uploadFaults = new ConcurrentLinkedQueue<>();
    /** For the next requests: "primary" or "secondary". */
    public final Queue<String> rateLimits = new ConcurrentLinkedQueue<>();

    public final Map<Integer, ObjectNode> releases = new ConcurrentSkipListMap<>();
    public final Set<String> refs = ConcurrentHashMap.newKeySet();

    private final Map<Integer, ObjectNode> assets = new TreeMap<>();
    private final Map<String, String> contents = new HashMap<>();
    /** Whether the list of releases stays as it was before each release was published. */
    public volatile boolean listLags;

    public volatile boolean isPrivate;

    /** How many of the next requests for a public address get a 404. */
    public final AtomicInteger notYetPublic = new AtomicInteger();

    private final Map<Integer, ObjectNode> asDrafts = new HashMap<>();
    private final Path blobs;
    private final FileServer downloads;
    private final HttpServer server;
    private int lastId;

    private record Answer(int status, Object body) {}

    public TestGitHub(Path folder) throws IOException {
        blobs = Files.createDirectories(folder);
        downloads = new FileServer(blobs);
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", exchange -> {
            var answer = answer(exchange, exchange.getRequestBody().readAllBytes());
            var body = Json.MAPPER.writeValueAsBytes(answer.body());
            exchange.sendResponseHeaders(answer.status(), answer.status() == 204 ? -1 : body.length);
            exchange.getResponseBody().write(body, 0, answer.status() == 204 ? 0 : body.length);
            exchange.close();
        });
        server.start();
    }

    public URI address() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    public List<String> tokensSentToTheDownloadHost() {
        return downloads.authorizations;
    }

    private Answer answer(HttpExchange exchange, byte[] body) throws IOException {
        var path = exchange.getRequestURI().getPath().replaceFirst("^/repos/o/r(?=/)", "");
        var request = exchange.getRequestMethod() + " " + path;
        requests.add(request);
        if (path.startsWith("/o/r/releases/download/")) {
            return publicDownload(exchange, StringUtils.split(path, '/'));
        }
        if (!("Bearer " + TOKEN).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            return new Answer(401, Map.of("message", "Bad credentials"));
        }
        if (path.startsWith("/repos/o/renamed")) {
            exchange.getResponseHeaders()
                    .set("Location", exchange.getRequestURI().toString().replace("/o/renamed", "/o/r"));
            return new Answer(exchange.getRequestMethod().equals("GET") ? 301 : 307, Map.of());
        }
        var limit = rateLimits.poll();
        if (limit != null) {
            (limit.equals("primary")
                            ? Map.of(
                                    "x-ratelimit-remaining",
                                    "0",
                                    "x-ratelimit-reset",
                                    "" + Instant.now().getEpochSecond())
                            : Map.of("retry-after", "1"))
                    .forEach(exchange.getResponseHeaders()::set);
            return new Answer(403, Map.of());
        }
        int id = NumberUtils.toInt(StringUtils.getDigits(path));
        var query = StringUtils.defaultString(exchange.getRequestURI().getQuery());
        var name = StringUtils.substringAfterLast(path, '/');
        return switch (request.replaceAll("/\\d+(?=/|$)", "/N")
                .replaceFirst("(/contents|/git/refs?|/releases/tags)/.*", "$1/X")) {
            case "GET /branches" ->
                new Answer(
                        200,
                        refs.stream().filter(ref -> ref.startsWith("heads/")).toList());
            case "GET /repos/o/r" -> new Answer(200, Map.of("private", isPrivate, "html_url", address() + "/o/r"));
            case "GET /releases" -> page(exchange, List.copyOf((listLags ? asDrafts : releases).values()));
            case "GET /releases/N" -> found(Optional.ofNullable(releases.get(id)));
            case "GET /releases/tags/X" -> found(published(name));
            case "GET /releases/N/assets" -> page(exchange, assetsOf(id));
            case "POST /releases" -> create((ObjectNode) Json.MAPPER.readTree(body));
            case "PATCH /releases/N" -> {
                var release = requireNonNull(releases.get(id))
                        .put("tag_name", "untagged")
                        .setAll((ObjectNode) Json.MAPPER.readTree(body));
                var tag = release.get("tag_name").asString();
                refs.add("tags/" + tag);
                yield new Answer(200, release.put("html_url", address() + "/o/r/releases/tag/" + tag));
            }
            case "DELETE /releases/N" -> deleted(releases.remove(id) != null);
            case "DELETE /releases/assets/N" -> deleted(assets.remove(id) != null);
            case "POST /upload/N" -> upload(id, StringUtils.substringAfter(query, "name="), body);
            case "GET /releases/assets/N" -> {
                exchange.getResponseHeaders().set("Location", downloads.address() + "" + id);
                yield new Answer(302, Map.of());
            }
            case "GET /git/ref/X" ->
                new Answer(refs.contains(path.substring("/git/ref/".length())) ? 200 : 404, Map.of());
            case "DELETE /git/refs/X" -> deleted(refs.remove(path.substring("/git/refs/".length())));
            case "POST /git/trees" -> {
                var entry = Json.MAPPER.readTree(body).at("/tree/0");
                contents.put(
                        entry.get("path").asString(),
                        Base64.getEncoder()
                                .encodeToString(entry.get("content").asString().getBytes(UTF_8)));
                yield new Answer(201, Map.of("sha", "tree"));
            }
            case "POST /git/commits" -> new Answer(201, Map.of("sha", "commit"));
            case "POST /git/refs" ->
                new Answer(
                        refs.add(Json.MAPPER
                                        .readTree(body)
                                        .get("ref")
                                        .asString()
                                        .substring(5))
                                ? 201
                                : 422,
                        Map.of());
            case "GET /contents/X" ->
                name.isEmpty() && !contents.isEmpty()
                        ? new Answer(
                                200,
                                contents.keySet().stream()
                                        .map(file -> Map.of("name", file))
                                        .toList())
                        : contents.containsKey(name)
                                ? new Answer(
                                        200,
                                        Map.of(
                                                "content",
                                                contents.get(name).replaceAll(".{60}", "$0\n"),
                                                "sha",
                                                shaOf(name)))
                                : new Answer(404, Map.of());
            case "PUT /contents/X" -> {
                var put = Json.MAPPER.readTree(body);
                if (!refs.contains("heads/" + put.get("branch").asString())
                        || !put.path("sha").asString("").equals(shaOf(name))) {
                    yield new Answer(409, Map.of());
                }
                contents.put(name, put.get("content").asString());
                yield new Answer(200, Map.of());
            }
            default -> new Answer(404, Map.of());
        };
    }

    private Optional<ObjectNode> published(String tag) {
        return releases.values().stream()
                .filter(release -> !release.get("draft").asBoolean()
                        && release.get("tag_name").asString().equals(tag))
                .findFirst();
    }

    private static Answer found(Optional<ObjectNode> item) {
        return item.map(one -> new Answer(200, one)).orElse(new Answer(404, Map.of()));
    }

    /** This is github.com itself, which takes no API token. */
    private Answer publicDownload(HttpExchange exchange, String[] path) {
        var asset = published(path[4]).stream()
                .flatMap(release -> assetsOf(release.get("id").asInt()).stream())
                .filter(one -> one.get("name").asString().equals(path[5]))
                .findFirst();
        if (asset.isEmpty()
                || isPrivate
                || notYetPublic.getAndDecrement() > 0
                || exchange.getRequestHeaders().containsKey("Authorization")) {
            return new Answer(404, Map.of());
        }
        exchange.getResponseHeaders()
                .set(
                        "Location",
                        downloads.address() + asset.orElseThrow().get("id").asString());
        return new Answer(302, Map.of());
    }

    private String shaOf(String name) {
        return contents.containsKey(name) ? "" + contents.get(name).hashCode() : "";
    }

    private Answer create(ObjectNode release) {
        releases.put(++lastId, release);
        release.put("id", lastId)
                .put("html_url", address() + "/o/r/releases/tag/untagged")
                .put("upload_url", address() + "/upload/" + lastId + "{?name,label}");
        asDrafts.put(lastId, release.deepCopy());
        return new Answer(201, release);
    }

    private Answer upload(int release, String name, byte[] body) throws IOException {
        if (assetsOf(release).stream()
                .anyMatch(asset -> asset.get("name").asString().equals(name))) {
            return new Answer(422, Map.of("message", "already_exists"));
        }
        var fault = StringUtils.defaultString(uploadFaults.poll());
        var blob = Files.write(blobs.resolve("" + ++lastId), fault.isEmpty() ? body : new byte[body.length]);
        assets.put(
                lastId,
                Json.MAPPER
                        .createObjectNode()
                        .put("id", lastId)
                        .put("release", release)
                        .put("name", name)
                        .put("state", fault.equals("starter") ? "starter" : "uploaded")
                        // The documented type of the digest allows null.
                        .put("digest", lastId % 2 == 0 ? null : "sha256:" + Sha256.of(blob)));
        return new Answer(fault.equals("starter") ? 502 : 201, assets.get(lastId));
    }

    private List<ObjectNode> assetsOf(int release) {
        return assets.values().stream()
                .filter(asset -> asset.get("release").asInt() == release)
                .toList();
    }

    private static Answer deleted(boolean wasThere) {
        return new Answer(wasThere ? 204 : 404, Map.of());
    }

    private Answer page(HttpExchange exchange, List<ObjectNode> items) {
        int page = NumberUtils.toInt(
                StringUtils.substringAfter(exchange.getRequestURI().getQuery(), "&page="), 1);
        if (items.size() > page * 2) {
            exchange.getResponseHeaders()
                    .set(
                            "Link",
                            "<%s%s?per_page=2&page=%d>; rel=\"next\""
                                    .formatted(
                                            address(), exchange.getRequestURI().getPath(), page + 1));
        }
        return new Answer(200, items.stream().skip(page * 2L - 2).limit(2).toList());
    }

    @Override
    public void close() {
        server.stop(0);
        downloads.close();
    }
}
