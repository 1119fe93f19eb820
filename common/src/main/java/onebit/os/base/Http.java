package onebit.os.base;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/** Web addresses, and reading from them with {@link WebClient} and {@link Retries}. */
public final class Http {
    private Http() {}

    /** An answer with a status of 2xx. */
    public record Response(okhttp3.Response raw) implements Closeable {
        private static final Pattern NEXT_PAGE = Pattern.compile("<([^>\\s]+)>;\\s*rel=\"next\"");

        public InputStream body() {
            return raw.body().byteStream();
        }

        /** Whether the server honoured a range, which it need not. */
        public boolean isPartial() {
            return raw.code() == 206;
        }

        /** The body's length, if the server gives it. */
        public Optional<Long> length() {
            return Optional.ofNullable(raw.header("Content-Length"))
                    .filter(length -> length.matches("\\d{1,18}"))
                    .map(Long::valueOf);
        }

        public long requireLength() throws HttpFault.Refused {
            return length().orElseThrow(
                            () -> new HttpFault.Refused(raw.code(), "the server does not give the file's size"));
        }

        /** This answer and the redirects that led to it, the last first. */
        public Stream<okhttp3.Response> hops() {
            return Stream.iterate(raw, Objects::nonNull, okhttp3.Response::priorResponse);
        }

        /**
         * The address of a paginated list's next page. It is always on the same host, since the token is sent there
         * too.
         */
        public Optional<URI> nextPage() {
            var here = raw.request().url();
            return NEXT_PAGE
                    .matcher(String.join(",", raw.headers("Link")))
                    .results()
                    .flatMap(link -> Stream.ofNullable(here.resolve(link.group(1))))
                    .map(next -> here.newBuilder()
                            .encodedPath(next.encodedPath())
                            .encodedQuery(next.encodedQuery())
                            .build()
                            .uri())
                    .findFirst();
        }

        @Override
        public void close() {
            raw.close();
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
        throw new BadInput(
                "'%s' is not a web address".formatted(withoutSecrets(text)), "give one that starts with https://");
    }

    /** An address for a message: without any password or query, which may be a secret. */
    public static String shown(URI address) {
        return withoutSecrets(address.toString());
    }

    private static String withoutSecrets(String address) {
        return address.replaceFirst("//[^/]*@", "//").replaceFirst("\\?.*", "");
    }

    public static boolean sameOrigin(URI one, URI other) {
        return one.resolve("/").equals(other.resolve("/"));
    }

    /** Reads from an address that a user gave, and turns each fault of the server into a message for them. */
    public static <T> T reading(URI address, Map<String, String> headers, IOFunction<Response, T> reader)
            throws IOException {
        return asking("GET", address, headers, reader);
    }

    /** As {@link #reading}, with GET or HEAD. */
    public static <T> T asking(String method, URI address, Map<String, String> headers, IOFunction<Response, T> reader)
            throws IOException {
        try {
            return Retries.SHARED.call(address, () -> {
                try (var response = once(method, address, headers)) {
                    return reader.apply(response);
                }
            });
        } catch (HttpFault e) {
            throw e.asFailure(address);
        }
    }

    /** The first {@code limit} bytes at most. */
    public static byte[] small(URI address, int limit, Map<String, String> headers) throws IOException {
        return reading(address, headers, response -> response.body().readNBytes(limit));
    }

    /** One try. An Authorization header does not follow a redirect to another host. */
    public static Response once(String method, URI address, Map<String, String> headers) throws IOException {
        var request = WebClient.request(address).method(method, null);
        headers.forEach(request::header);
        return new Response(WebClient.successful(WebClient.send(request.build())));
    }
}
