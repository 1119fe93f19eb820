package onebit.os.testing;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import onebit.os.base.Io;

/** A web server on loopback for one folder, with ranges, and with faults on request. */
public final class FileServer implements AutoCloseable {
    /** The file that is served for its folder. */
    public static final String INDEX = "index";

    /** Each request's path, followed by its Range header if it had one. */
    public final List<String> requests = new CopyOnWriteArrayList<>();

    /** The next responses break off after these numbers of bytes. */
    public final Queue<Integer> cuts = new ConcurrentLinkedQueue<>();

    /** The next responses have these statuses and no body. */
    public final Queue<Integer> statuses = new ConcurrentLinkedQueue<>();

    /** Paths that always get 403. */
    public final Set<String> forbidden = ConcurrentHashMap.newKeySet();

    /** The Authorization header of each request that had one. */
    public final List<String> authorizations = new CopyOnWriteArrayList<>();

    /** From a path to the address that it redirects to. */
    public final Map<String, String> redirects = new ConcurrentHashMap<>();

    /** From a path to more headers for its answer. */
    public final Map<String, Map<String, String>> headers = new ConcurrentHashMap<>();

    /** The client's end of each connection. */
    public final Set<InetSocketAddress> connections = ConcurrentHashMap.newKeySet();

    public volatile boolean honoursRanges = true;

    /** Unless empty, goes with each of those statuses. */
    public volatile String retryAfter = "";

    /** Wraps the body of each answer, for a server that limits its speed. */
    public volatile UnaryOperator<OutputStream> throttle = UnaryOperator.identity();

    private final Path folder;
    private final HttpServer server;

    static {
        // Or each small answer waits 40 ms for the client to acknowledge its headers.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    public FileServer(Path folder) throws IOException {
        this.folder = folder;
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", this::serve);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
    }

    public URI address() {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/");
    }

    private void serve(HttpExchange exchange) throws IOException {
        var path = exchange.getRequestURI().getPath();
        var range = exchange.getRequestHeaders().getFirst("Range");
        requests.add(range == null ? path : path + " " + range);
        authorizations.addAll(exchange.getRequestHeaders().getOrDefault("Authorization", List.of()));
        connections.add(exchange.getRemoteAddress());
        headers.getOrDefault(path, Map.of()).forEach(exchange.getResponseHeaders()::set);
        if (redirects.containsKey(path)) {
            exchange.getResponseHeaders().set("Location", redirects.get(path));
            exchange.sendResponseHeaders(302, -1);
            exchange.close();
            return;
        }
        var named = folder.resolve(path.substring(1));
        var file = Files.isDirectory(named) ? named.resolve(INDEX) : named;
        var status = forbidden.contains(path) ? Integer.valueOf(403) : statuses.poll();
        if (status != null || !Files.isRegularFile(file)) {
            if (!retryAfter.isEmpty()) {
                exchange.getResponseHeaders().set("Retry-After", retryAfter);
            }
            exchange.sendResponseHeaders(status == null ? 404 : status, -1);
            exchange.close();
            return;
        }
        long size = Files.size(file);
        var cut = cuts.poll();
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.getResponseHeaders().set("Content-Length", String.valueOf(size));
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
            return;
        }
        long from = 0;
        long to = size - 1;
        boolean partial = range != null && honoursRanges;
        if (partial) {
            var ends = range.substring("bytes=".length()).split("-", -1);
            from = Long.parseLong(ends[0]);
            to = ends[1].isEmpty() ? to : Math.min(to, Long.parseLong(ends[1]));
            exchange.getResponseHeaders().set("Content-Range", "bytes %d-%d/%d".formatted(from, to, size));
        }
        long length = to - from + 1;
        if (length <= 0) {
            exchange.sendResponseHeaders(partial ? 416 : 200, -1);
            exchange.close();
            return;
        }
        exchange.sendResponseHeaders(partial ? 206 : 200, length);
        try (var in = Io.slice(file, from, cut == null ? length : Math.min(cut, length))) {
            Io.copy(in, throttle.apply(exchange.getResponseBody()));
        }
        exchange.getResponseBody().flush();
        if (cut != null) {
            throw new IOException("the server drops the connection");
        }
        exchange.close();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
