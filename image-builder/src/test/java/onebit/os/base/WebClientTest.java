package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import onebit.os.image.Project;
import onebit.os.pins.Pins;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.TestProxy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Commands on a company's network: a proxy with a login, and a server whose certificate no Java runtime trusts. */
@Tag("slow")
class WebClientTest {
    private static final List<String> HEADERS_SEEN = new CopyOnWriteArrayList<>();
    private static final Queue<Integer> STATUSES = new ConcurrentLinkedQueue<>();

    private static HttpsServer server;
    private static String host;
    private static Path authority;

    @TempDir
    Path work;

    private Cli cli;
    private TestProxy proxy;

    @BeforeAll
    static void serve(@TempDir Path folder) throws IOException, GeneralSecurityException {
        var keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        var arguments =
                " -genkeypair -keyalg EC -alias a -dname CN=a -ext san=ip:127.0.0.1 -keystore keys -storepass secret";
        Cli.finish(new ProcessBuilder((keytool + arguments).split(" ")).directory(folder.toFile()), "")
                .succeeded();
        var keys = KeyStore.getInstance(folder.resolve("keys").toFile(), "secret".toCharArray());
        // As Windows saves it.
        authority = Files.writeString(
                folder.resolve("company.pem"),
                "\uFEFF-----BEGIN CERTIFICATE-----\r\n%s\r\n-----END CERTIFICATE-----\r\n"
                        .formatted(Base64.getMimeEncoder()
                                .encodeToString(keys.getCertificate("a").getEncoded())));
        var managers = KeyManagerFactory.getInstance("PKIX");
        managers.init(keys, "secret".toCharArray());
        var context = SSLContext.getInstance("TLS");
        context.init(managers.getKeyManagers(), null, null);
        server = HttpsServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", exchange -> {
            HEADERS_SEEN.addAll(exchange.getRequestHeaders().keySet());
            var status = STATUSES.poll();
            exchange.sendResponseHeaders(status == null ? 200 : status, -1);
            exchange.close();
        });
        server.setHttpsConfigurator(new HttpsConfigurator(context));
        server.start();
        host = "127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterAll
    static void stop() {
        server.stop(0);
    }

    @BeforeEach
    void start() throws IOException {
        proxy = new TestProxy();
        cli = new Cli(work).env("ONEBIT_OS_CACHE", work.resolve("cache")).env("no_proxy", "none");
        STATUSES.clear();
    }

    @AfterEach
    void stopProxy() throws IOException {
        proxy.close();
    }

    private String doctor() throws IOException {
        return cli.run("doctor", "--mirror", "https://" + host).out();
    }

    @Test
    void aCertificateIsTrustedOnlyOnceTheHostTrustsIt() throws IOException {
        assertThat(doctor()).contains("FAILED   mirror", "its certificate is not trusted", "SSL_CERT_FILE");
        cli.env("SSL_CERT_FILE", work.resolve("missing.pem"));
        assertThat(doctor()).contains("cannot read certificates from", "missing.pem");
        // In a namespace of the test's own, not on the host.
        cli.env("SSL_CERT_FILE", "")
                .through(
                        "unshare",
                        "--map-root-user",
                        "--mount",
                        "sh",
                        "-c",
                        "mount --bind \"$0\" \"$1\" && shift && exec \"$@\"")
                .through(authority.toString(), HostTrust.bundles().getLast().toString());
        assertThat(doctor()).contains("OK       mirror");
    }

    @Test
    void aRedirectToTlsGoesThroughBothProxiesWhoseLoginReachesNoServer() throws IOException {
        try (var plain = new FileServer(work)) {
            plain.redirects.put("/dists/forky/InRelease", "https://" + host + "/moved");
            cli.env("SSL_CERT_FILE", authority)
                    .env("http_proxy", proxy.address())
                    .env("https_proxy", proxy.address());
            assertThat(cli.run("doctor", "--mirror", plain.address()).out()).contains("OK       mirror");
            assertThat(proxy.requests).contains("GET " + plain.address() + "dists/forky/InRelease", "CONNECT " + host);
            assertThat(HEADERS_SEEN).isNotEmpty().noneMatch(name -> name.startsWith("Proxy"));
        }
    }

    @Test
    void aWrongProxyLoginIsNamedAndNotShown() throws IOException {
        cli.env("https_proxy", proxy.address().replace("me:", "me:wrong"));
        assertThat(doctor()).contains("HTTP 407", "USER:PASSWORD@").doesNotContain("wrong");
    }

    @Test
    void gitTakesTheProxyTheTrustAndTheRetries() throws IOException {
        Project.start(work);
        var pins = work.resolve(Pins.FILE);
        Files.writeString(
                pins, Files.readString(pins).replaceAll("(?m)^url = .*", "url = \"https://" + host + "/a.git\""));
        cli.env("https_proxy", proxy.address());
        cli.run("lock", "pins").failed(1, "cannot fetch engine", "its certificate is not trusted");
        STATUSES.addAll(List.of(503, 429));
        cli.env("SSL_CERT_FILE", authority)
                .run("lock", "pins")
                .failed(1, "cannot fetch engine", "does not answer as a git server");
        assertThat(STATUSES).isEmpty();
        assertThat(proxy.requests).containsOnly("CONNECT " + host);
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aBodyThatStallsTimesOut() throws IOException {
        try (var listener = new ServerSocket(0, 0, InetAddress.ofLiteral("127.0.0.1"))) {
            Task.start(() -> {
                try (var client = listener.accept()) {
                    client.getOutputStream().write("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf".getBytes(UTF_8));
                    return client.getInputStream().readAllBytes();
                }
            });
            var request = WebClient.request(URI.create("http://127.0.0.1:" + listener.getLocalPort()));
            try (var response = WebClient.send(request.build(), client -> client.readTimeout(Duration.ofSeconds(1)))) {
                assertThatThrownBy(response.body()::bytes)
                        .isInstanceOf(HttpFault.Unreachable.class)
                        .hasMessageContaining("was interrupted");
            }
        }
    }

    @Test
    void aCommandThatNeedsNoNetworkDoesNotLoadTheClient() throws IOException {
        cli.env("JDK_JAVA_OPTIONS", "-Xlog:class+load:file=classes")
                .run("build", "--offline")
                .failed(1, "the cache lacks");
        assertThat(work.resolve("classes")).content().contains("base.Download ").doesNotContain("okhttp3.", "kotlin.");
    }
}
