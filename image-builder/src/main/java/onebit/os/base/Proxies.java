package onebit.os.base;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The proxy that http_proxy, https_proxy and no_proxy ask for, read as curl reads them. */
final class Proxies {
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
        var connection = (HttpURLConnection) address.toURL()
                .openConnection(new java.net.Proxy(
                        java.net.Proxy.Type.HTTP,
                        InetSocketAddress.createUnresolved(
                                through.getHost(), through.getPort() < 0 ? 80 : through.getPort())));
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
