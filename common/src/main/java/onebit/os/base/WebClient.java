package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.TrustManager;
import okhttp3.Call;
import okhttp3.ConnectionPool;
import okhttp3.ConnectionSpec;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okhttp3.Route;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Okio;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The one HTTP client: OkHttp, with the user's proxy, the host's trusted certificates, and time-outs for every read and
 * write. It sends once, and {@link Retries} does the retrying. Loading it takes a while, so only code that is about to
 * send may refer to this class.
 */
public final class WebClient {
    private static final String PROXY_LOGIN = "Proxy-Authorization";

    /** A client without TLS. Setting up TLS takes longer than many downloads, and Debian's mirrors seldom use it. */
    private static final OkHttpClient PLAIN = new OkHttpClient.Builder()
            .connectionSpecs(List.of(ConnectionSpec.CLEARTEXT))
            .followSslRedirects(false)
            // HTTP/2 would put parallel downloads on one connection, which is slower over a long path.
            .protocols(List.of(Protocol.HTTP_1_1))
            .connectionPool(new ConnectionPool(32, 1, TimeUnit.MINUTES))
            .connectTimeout(Duration.ofSeconds(10))
            .readTimeout(Duration.ofMinutes(1))
            .writeTimeout(Duration.ofMinutes(1))
            .proxySelector(new UsersProxy())
            .proxyAuthenticator(WebClient::logInToTunnel)
            .addNetworkInterceptor(WebClient::withOwnHeaders)
            .build();

    private static volatile @Nullable OkHttpClient withTls;

    private WebClient() {}

    /** Loads the client and sends nothing, for a caller who knows early that it will be needed. */
    public static Call load() throws IOException {
        return PLAIN.newCall(request(URI.create("http://localhost/")).build());
    }

    /** Sets up TLS with the host's trusted certificates, and sends nothing. */
    public static void loadTls() throws IOException {
        withTls();
    }

    /** A GET, until the caller changes it. A login in the address becomes a header, which no other host gets. */
    public static Request.Builder request(URI address) throws HttpFault.Refused {
        var url = HttpUrl.parse(address.toString());
        if (url == null) {
            throw new HttpFault.Refused(0, "it is not an http or https address");
        }
        // Or OkHttp would ask for gzip and unpack it, and lengths and ranges would not be the file's.
        var request = new Request.Builder().url(url).header("Accept-Encoding", "identity");
        login(address).ifPresent(login -> request.header("Authorization", login));
        return request;
    }

    /** The answer, whatever its status. The caller closes it. */
    public static Response send(Request request) throws IOException {
        return send(request, UnaryOperator.identity());
    }

    /** With some settings changed for this request, such as a time-out. The connections are still shared. */
    public static Response send(Request request, UnaryOperator<OkHttpClient.Builder> changes) throws IOException {
        boolean plain = !request.isHttps() && withTls == null;
        var client = changes.apply((plain ? PLAIN : withTls()).newBuilder()).build();
        Response response;
        try {
            response = client.newCall(request).execute();
        } catch (IOException e) {
            throw faultOf(e);
        } catch (NumberFormatException e) {
            // OkHttp reads the Retry-After of a 503 as an int.
            throw new HttpFault.Unreachable("the server is unavailable, and asks for an impossibly long wait", e);
        }
        if (plain && client.followRedirects() && leadsToTls(response)) {
            response.close();
            withTls();
            return send(request, changes);
        }
        return blamingNetwork(response);
    }

    /** The answer if its status is 2xx. Any other is closed, and thrown as a fault. */
    public static Response successful(Response response) throws HttpFault {
        if (!unlessBusy(response).isSuccessful()) {
            response.close();
            throw new HttpFault.Refused(response.code(), "HTTP " + response.code());
        }
        return response;
    }

    /**
     * Closes the response and throws if its status is about the server or proxy (407, 408, 429, 5xx), not the request.
     */
    public static Response unlessBusy(Response response) throws HttpFault {
        int status = response.code();
        if (status != 407 && status != 408 && status != 429 && status < 500) {
            return response;
        }
        response.close();
        var why = "HTTP " + status;
        if (status == 407) {
            throw proxyWantsLogin();
        }
        if (status == 509) {
            // Debian's snapshot archive returns 509 to whole ranges of cloud addresses, for days or permanently.
            throw new HttpFault.Blocked(
                    why + ", which means that it blocks this network",
                    "use another network, or a proxy in one (https_proxy)");
        }
        var asked = retryAfter(response).orElse(Duration.ZERO);
        throw new HttpFault.Unreachable(
                asked.isPositive() ? "%s, with a pause of %d s".formatted(why, asked.toSeconds()) : why,
                asked,
                Retries.PATIENCE);
    }

    /** The header holds a number of seconds or a date. */
    public static Optional<Duration> retryAfter(Response response) {
        var text = Objects.toString(response.header("Retry-After"), "");
        return text.matches("\\d{1,9}")
                ? Optional.of(Duration.ofSeconds(Long.parseLong(text)))
                : Optional.ofNullable(response.headers().getInstant("Retry-After"))
                        .map(time -> Duration.between(Instant.now(), time));
    }

    private static synchronized OkHttpClient withTls() throws IOException {
        var client = withTls;
        if (client == null) {
            try {
                var trust = HostTrust.manager();
                var context = SSLContext.getInstance("TLS");
                context.init(null, new TrustManager[] {trust}, null);
                client = PLAIN.newBuilder()
                        .connectionSpecs(List.of(ConnectionSpec.MODERN_TLS, ConnectionSpec.CLEARTEXT))
                        .sslSocketFactory(context.getSocketFactory(), trust)
                        .followSslRedirects(true)
                        .build();
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException("this Java has no TLS", e);
            }
            withTls = client;
        }
        return client;
    }

    private static boolean leadsToTls(Response response) {
        var target = response.request().url().resolve(Objects.toString(response.header("Location"), ""));
        return response.isRedirect() && target != null && target.isHttps();
    }

    /** For each hop of a redirect, since each may have another proxy. */
    private static Response withOwnHeaders(Interceptor.Chain chain) throws IOException {
        var request = chain.request().newBuilder().header("User-Agent", "1bit-os");
        var connection = chain.connection();
        // Within a tunnel, the header would reach the server.
        if (!chain.request().isHttps()
                && connection != null
                && connection.route().proxy().type() == Proxy.Type.HTTP) {
            proxyLogin(chain.request().url()).ifPresent(login -> request.header(PROXY_LOGIN, login));
        }
        return chain.proceed(request.build());
    }

    /** OkHttp asks once before it opens a tunnel, and again after each 407. */
    private static @Nullable Request logInToTunnel(@Nullable Route route, Response response) throws HttpFault {
        if (route == null || !"OkHttp-Preemptive".equals(response.header("Proxy-Authenticate"))) {
            response.close();
            throw proxyWantsLogin();
        }
        return proxyLogin(route.address().url())
                .map(login -> response.request()
                        .newBuilder()
                        .header(PROXY_LOGIN, login)
                        .build())
                .orElse(null);
    }

    private static Optional<String> proxyLogin(HttpUrl target) {
        return Proxies.OF_USER.forHost(target.scheme(), target.host()).flatMap(WebClient::login);
    }

    private static Optional<String> login(URI address) {
        return Optional.ofNullable(address.getUserInfo())
                .map(login -> Credentials.basic(
                        StringUtils.substringBefore(login, ':'), StringUtils.substringAfter(login, ':'), UTF_8));
    }

    private static HttpFault proxyWantsLogin() {
        return new HttpFault.Blocked(
                "the proxy requires authentication, or refused the login (HTTP 407)",
                "set http_proxy and https_proxy as http://USER:PASSWORD@HOST:PORT");
    }

    private static Response blamingNetwork(Response response) {
        var body = response.body();
        var source = new ForwardingSource(body.source()) {
            @Override
            public long read(Buffer sink, long count) throws IOException {
                try {
                    return super.read(sink, count);
                } catch (IOException e) {
                    throw new HttpFault.Unreachable(
                            "the response was interrupted: " + e.getMessage(), Duration.ZERO, Retries.PATIENCE);
                }
            }
        };
        return response.newBuilder()
                .body(ResponseBody.create(Okio.buffer(source), body.contentType(), body.contentLength()))
                .build();
    }

    private static HttpFault faultOf(IOException e) {
        var reason = StringUtils.normalizeSpace(
                Objects.toString(ExceptionUtils.getRootCause(e).getMessage(), e.toString()));
        if (e instanceof SSLPeerUnverifiedException || ExceptionUtils.indexOfType(e, CertificateException.class) >= 0) {
            return new HttpFault.Blocked(
                    "its certificate is not trusted: " + reason,
                    "check the address and this host's clock; put a private CA in the system's bundle or in SSL_CERT_FILE");
        }
        return switch (e) {
            case HttpFault fault -> fault;
            case UnknownHostException _ -> new HttpFault.Unreachable("no address for " + reason, e);
            // Behind a proxy, the address in this message is the proxy's.
            case ConnectException _ -> new HttpFault.Unreachable(e.getMessage() + ": " + reason, e);
            case ProtocolException _
            when reason.startsWith("Too many follow-up") -> new HttpFault.Refused(0, "too many redirects");
            default -> new HttpFault.Unreachable(reason, e);
        };
    }

    private static final class UsersProxy extends ProxySelector {
        @Override
        public List<Proxy> select(URI address) {
            return List.of(Proxies.OF_USER
                    .forHost(address.getScheme(), address.getHost())
                    .map(proxy -> new Proxy(
                            Proxy.Type.HTTP,
                            InetSocketAddress.createUnresolved(
                                    proxy.getHost(), proxy.getPort() < 0 ? 80 : proxy.getPort())))
                    .orElse(Proxy.NO_PROXY));
        }

        @Override
        public void connectFailed(URI address, SocketAddress proxy, IOException e) {}
    }
}
