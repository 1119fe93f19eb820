package onebit.os.base;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The proxy that http_proxy, https_proxy and no_proxy ask for, read as curl reads them. */
public final class Proxies {
    private Proxies() {}

    static Optional<URI> forAddress(URI address, Function<String, Optional<String>> environment) {
        Function<String, Optional<String>> either =
                name -> environment.apply(name).or(() -> environment.apply(name.toUpperCase(Locale.ROOT)));
        var host = String.valueOf(address.getHost()).toLowerCase(Locale.ROOT);
        boolean direct = either.apply("no_proxy").stream()
                .flatMap(list -> Arrays.stream(StringUtils.split(list.toLowerCase(Locale.ROOT), ", ")))
                .map(entry -> entry.replaceFirst("^\\*?\\.", ""))
                .anyMatch(entry -> entry.equals("*") || host.equals(entry) || host.endsWith("." + entry));
        return either.apply(address.getScheme().toLowerCase(Locale.ROOT) + "_proxy")
                .filter(_ -> !direct)
                .map(proxy -> parse(proxy.strip()));
    }

    /** For requests other than downloads. It gives the proxy no login. */
    public static HttpClient.Builder clientFor(URI address) {
        var client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(Duration.ofSeconds(20));
        forAddress(address, Places::variable).ifPresent(proxy -> client.proxy(ProxySelector.of(socketOf(proxy))));
        return client;
    }

    private static InetSocketAddress socketOf(URI proxy) {
        return InetSocketAddress.createUnresolved(proxy.getHost(), proxy.getPort() < 0 ? 80 : proxy.getPort());
    }

    static HttpURLConnection open(URI address) throws IOException {
        var proxy = forAddress(address, Places::variable);
        if (proxy.isEmpty()) {
            return (HttpURLConnection) address.toURL().openConnection();
        }
        var through = proxy.orElseThrow();
        var login = through.getUserInfo();
        if (login != null) {
            // By default the JDK will not send a password when it opens a tunnel.
            System.setProperty("jdk.http.auth.tunneling.disabledSchemes", "");
        }
        var connection = (HttpURLConnection)
                address.toURL().openConnection(new java.net.Proxy(java.net.Proxy.Type.HTTP, socketOf(through)));
        if (login != null) {
            connection.setAuthenticator(new java.net.Authenticator() {
                @Override
                protected @Nullable PasswordAuthentication getPasswordAuthentication() {
                    return getRequestorType() == RequestorType.PROXY
                            ? new PasswordAuthentication(
                                    StringUtils.substringBefore(login, ':'),
                                    StringUtils.substringAfter(login, ':').toCharArray())
                            : null;
                }
            });
        }
        return connection;
    }

    private static URI parse(String proxy) {
        try {
            var address = new URI(proxy.contains("://") ? proxy : "http://" + proxy);
            if (address.getHost() != null && "http".equalsIgnoreCase(address.getScheme())) {
                return address;
            }
        } catch (URISyntaxException _) {
            // The message below covers this too, without repeating a password.
        }
        throw new BadInput("http_proxy or https_proxy does not name an HTTP proxy", "set it as http://HOST:PORT");
    }
}
