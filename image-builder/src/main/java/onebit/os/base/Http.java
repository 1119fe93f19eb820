package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** GET requests that never hang, and that tell a refusal from a fault that may pass. */
public final class Http {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration LONGEST_THROTTLING = Duration.ofMinutes(5);
    private static final int TRIES = 3;
    private static final int MAX_REDIRECTS = 10;

    private Http() {}

    /** The server answered, and asking again will not change its answer. */
    public static final class Refused extends IOException {
        public Refused(String why) {
            super(why);
        }
    }

    /** The network or the server failed. Errors of the local disk are never of this kind. */
    public static sealed class Unreachable extends IOException {
        Unreachable(String why, @Nullable Throwable cause) {
            super(why, cause);
        }
    }

    /** The server wants fewer requests, as Debian's snapshot archive often does. */
    private static final class Throttled extends Unreachable {
        private final Optional<Duration> asked;

        Throttled(int status, Optional<Duration> asked) {
            super("HTTP " + status, null);
            this.asked = asked;
        }

        /** Partly at random, or the downloads that were turned away together would come back together. */
        Duration pause(Duration soFar) {
            return asked.orElse(soFar).plusMillis(ThreadLocalRandom.current().nextLong(500, 1500));
        }
    }

    /**
     * A body, and what the server said of it.
     *
     * @param offset where in the file it starts: 0 when the server ignored the range
     * @param length -1 when the server did not say
     * @param sha256 the file's hash, which Hugging Face gives with its redirect
     */
    public record Response(long offset, long length, Optional<Sha256> sha256, InputStream body) implements Closeable {
        public long requireLength() throws Refused {
            if (length < 0) {
                throw new Refused("the server does not give the file's size");
            }
            return length;
        }

        @Override
        public void close() throws IOException {
            body.close();
        }
    }

    /** Runs a transfer again while its server is {@link Unreachable}: a few times, or for minutes if it asks for that. */
    public static <T> T retrying(IOSupplier<T> transfer) throws IOException {
        var throttled = Duration.ZERO;
        for (int faults = 0; ; ) {
            try {
                return transfer.get();
            } catch (Throttled e) {
                var pause = e.pause(throttled);
                throttled = throttled.plus(pause);
                if (throttled.compareTo(LONGEST_THROTTLING) > 0) {
                    throw e;
                }
                Task.sleep(pause);
            } catch (Unreachable e) {
                if (++faults == TRIES) {
                    throw e;
                }
                Task.sleep(Duration.ofMillis(250L * faults * faults));
            }
        }
    }

    /** A web address that a user typed. */
    public static URI address(String text) {
        try {
            var address = new URI(text.strip().replace(" ", "%20"));
            if (address.getHost() != null && String.valueOf(address.getScheme()).matches("(?i)https?")) {
                return address;
            }
        } catch (URISyntaxException _) {
            // The message below covers this too.
        }
        throw new BadInput("'%s' is not a web address".formatted(text), "give one that starts with https://");
    }

    public static boolean sameOrigin(URI one, URI other) {
        return one.resolve("/").equals(other.resolve("/"));
    }

    /** Reads from an address that a user gave, and turns each fault of the server into a message for them. */
    public static <T> T reading(URI address, Map<String, String> headers, IOFunction<Response, T> reader)
            throws IOException {
        try {
            return retrying(() -> {
                try (var response = get(address, 0, headers)) {
                    return reader.apply(response);
                }
            });
        } catch (Refused e) {
            throw new BadInput(
                    "cannot get %s: %s".formatted(shown(address), e.getMessage()),
                    "check the address, and whether it needs a token",
                    e);
        } catch (Unreachable e) {
            throw new TryLater("cannot reach %s: %s".formatted(shown(address), e.getMessage()), "check the network");
        }
    }

    /** The first {@code limit} bytes at most. */
    public static byte[] small(URI address, int limit, Map<String, String> headers) throws IOException {
        return reading(address, headers, response -> response.body().readNBytes(limit));
    }

    public static Response get(URI address, long from) throws IOException {
        return get(address, from, Map.of());
    }

    // HttpURLConnection, since HttpClient has no time-out for a body that stalls.
    private static Response get(URI first, long from, Map<String, String> headers) throws IOException {
        var uri = first;
        Optional<Sha256> sha256 = Optional.empty();
        try {
            for (int hop = 0; hop < MAX_REDIRECTS; hop++) {
                var connection = connect(uri, from);
                // A token must not follow a redirect to another host.
                if (sameOrigin(uri, first)) {
                    headers.forEach(connection::setRequestProperty);
                }
                int status = connection.getResponseCode();
                var linked = Objects.toString(connection.getHeaderField("X-Linked-ETag"), "");
                sha256 = sha256.or(() -> Sha256.parse(linked.replace("\"", "")));
                if (status == 200 || status == 206) {
                    return new Response(
                            status == 206 ? from : 0,
                            connection.getContentLengthLong(),
                            sha256,
                            blamingNetwork(connection.getInputStream()));
                }
                var location = connection.getHeaderField("Location");
                var retryAfter = Optional.ofNullable(connection.getHeaderField("Retry-After"));
                connection.disconnect();
                if (status == 429 || (status == 503 && retryAfter.isPresent())) {
                    throw new Throttled(
                            status,
                            retryAfter
                                    .filter(value -> value.matches("\\d{1,9}"))
                                    .map(value -> Duration.ofSeconds(Long.parseLong(value))));
                }
                if (status == 408 || status >= 500) {
                    throw new Unreachable("HTTP " + status, null);
                }
                if (status / 100 != 3 || location == null) {
                    throw new Refused("HTTP " + status);
                }
                uri = uri.resolve(location);
            }
            throw new Refused("too many redirects");
        } catch (Refused | Unreachable e) {
            throw e;
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** An address for a message: without any password or query, which may be a secret. */
    public static String shown(URI address) {
        return address.toString().replaceFirst("//[^/]*@", "//").replaceFirst("\\?.*", "");
    }

    private static HttpURLConnection connect(URI uri, long from) throws IOException {
        if (uri.getHost() == null || !String.valueOf(uri.getScheme()).matches("(?i)https?")) {
            throw new Refused(shown(uri) + " is not an http or https address");
        }
        var connection = Proxies.open(uri);
        connection.setConnectTimeout((int) PATIENCE.dividedBy(4).toMillis());
        connection.setReadTimeout((int) PATIENCE.toMillis());
        // The JDK would not follow from http to https.
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("User-Agent", "1bit-os");
        connection.setRequestProperty("Accept", "*/*");
        if (uri.getUserInfo() != null) {
            connection.setRequestProperty(
                    "Authorization",
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString(uri.getUserInfo().getBytes(UTF_8)));
        }
        if (from > 0) {
            connection.setRequestProperty("Range", "bytes=" + from + "-");
        }
        return connection;
    }

    private static InputStream blamingNetwork(InputStream body) {
        return new org.apache.commons.io.input.ProxyInputStream(body) {
            @Override
            protected void handleIOException(IOException e) throws IOException {
                throw unreachable(e);
            }
        };
    }

    private static Unreachable unreachable(IOException e) {
        return new Unreachable(
                e instanceof UnknownHostException ? "no address for " + e.getMessage() : ExceptionUtils.getMessage(e),
                e);
    }
}
