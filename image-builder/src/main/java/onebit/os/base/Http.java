package onebit.os.base;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** GET requests that never hang, and that tell a refusal from a fault that may pass. */
public final class Http {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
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
    public static final class Unreachable extends IOException {
        Unreachable(String why, @Nullable Throwable cause) {
            super(why, cause);
        }
    }

    /** A body that starts at byte {@code offset} of the file: 0 where the server ignored the range. */
    public record Response(long offset, InputStream body) implements Closeable {
        @Override
        public void close() throws IOException {
            body.close();
        }
    }

    /** Runs a transfer again while its server is {@link Unreachable}, a few times. */
    public static <T> T retrying(IOSupplier<T> transfer) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                return transfer.get();
            } catch (Unreachable e) {
                if (attempt == TRIES) {
                    throw e;
                }
                Task.sleep(Duration.ofMillis(250L * attempt * attempt));
            }
        }
    }

    // HttpURLConnection, since HttpClient has no time-out for a body that stalls.
    public static Response get(URI first, long from) throws IOException {
        var uri = first;
        try {
            for (int hop = 0; hop < MAX_REDIRECTS; hop++) {
                var connection = connect(uri, from);
                int status = connection.getResponseCode();
                if (status == 200 || status == 206) {
                    return new Response(status == 206 ? from : 0, blamingNetwork(connection.getInputStream()));
                }
                var location = connection.getHeaderField("Location");
                connection.disconnect();
                if (status == 429 || status == 408 || status >= 500) {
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

    /** An address for a message: without any password in it. */
    public static String shown(URI address) {
        return address.toString().replaceFirst("//[^/]*@", "//");
    }

    private static HttpURLConnection connect(URI uri, long from) throws IOException {
        if (!(uri.toURL().openConnection() instanceof HttpURLConnection connection)) {
            throw new Refused(uri + " is not an http or https address");
        }
        connection.setConnectTimeout((int) PATIENCE.dividedBy(4).toMillis());
        connection.setReadTimeout((int) PATIENCE.toMillis());
        // The JDK would not follow from http to https.
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("User-Agent", "1bit-os");
        connection.setRequestProperty("Accept", "*/*");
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
