package onebit.os.base;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/** The one proxy setting: http_proxy, https_proxy and no_proxy, in lower or upper case. */
public final class Proxies {
    public static final Proxies OF_USER = new Proxies(System.getenv());

    private final Map<String, String> environment;

    Proxies(Map<String, String> environment) {
        this.environment = environment;
    }

    /** The same setting for another program, such as pip or git, in both lower and upper case. It may hold a login. */
    public Map<String, String> variables() {
        var variables = new TreeMap<String, String>();
        for (var name : List.of("http_proxy", "https_proxy", "no_proxy")) {
            variable(name)
                    .map(value ->
                            name.equals("no_proxy") ? value : parse(name, value).toString())
                    .ifPresent(value -> variables.putAll(Map.of(name, value, name.toUpperCase(Locale.ROOT), value)));
        }
        return variables;
    }

    Optional<URI> forHost(String scheme, String host) {
        var bare = StringUtils.strip(host.toLowerCase(Locale.ROOT), "[]");
        boolean direct = variable("no_proxy").stream()
                .flatMap(list -> Arrays.stream(StringUtils.split(list.toLowerCase(Locale.ROOT), ", ")))
                .map(entry -> entry.replaceFirst("^\\*?\\.", ""))
                .anyMatch(entry ->
                        entry.equals("*") || bare.equals(entry) || bare.endsWith("." + entry) || inRange(bare, entry));
        var name = scheme.toLowerCase(Locale.ROOT) + "_proxy";
        return variable(name).filter(_ -> !direct).map(proxy -> parse(name, proxy));
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(StringUtils.strip(
                StringUtils.firstNonBlank(environment.get(name), environment.get(name.toUpperCase(Locale.ROOT)))));
    }

    /** Whether the host is an IP address in a range such as 10.0.0.0/8. As in curl, names are not looked up for this. */
    private static boolean inRange(String host, String range) {
        if (!range.matches(".+/\\d{1,3}")) {
            return false;
        }
        try {
            var address = InetAddress.ofLiteral(host).getAddress();
            var network = InetAddress.ofLiteral(StringUtils.substringBefore(range, '/'))
                    .getAddress();
            int hostBits = address.length * Byte.SIZE - Integer.parseInt(StringUtils.substringAfter(range, '/'));
            return address.length == network.length
                    && new BigInteger(1, address)
                                    .xor(new BigInteger(1, network))
                                    .bitLength()
                            <= hostBits;
        } catch (IllegalArgumentException _) {
            return false;
        }
    }

    private static URI parse(String name, String proxy) {
        try {
            var address = new URI(proxy.contains("://") ? proxy : "http://" + proxy);
            if (address.getHost() != null
                    && address.getPort() <= 0xffff
                    && "http".equalsIgnoreCase(address.getScheme())) {
                return address;
            }
        } catch (URISyntaxException _) {
            // The message below covers this too, without repeating a password.
        }
        throw new BadInput(
                name + " does not name an HTTP proxy",
                "set it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with %40 for an @ in the login");
    }
}
