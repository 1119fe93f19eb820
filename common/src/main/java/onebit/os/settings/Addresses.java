package onebit.os.settings;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.Optional;
import java.util.regex.Pattern;

/** The IP addresses of [network]. */
final class Addresses {
    // Java also takes "1.2" and "010.0.0.1", which systemd and nft refuse or read in another way.
    private static final Pattern FORM = Pattern.compile(
            "((?:0|[1-9]\\d*)(?:\\.(?:0|[1-9]\\d*)){3}|[\\p{XDigit}:]*:[\\p{XDigit}:]*)(?:/(0|[1-9]\\d{0,2}))?");

    private Addresses() {}

    private record Prefix(InetAddress address, int length) {
        int bits() {
            return 8 * address.getAddress().length;
        }

        BigInteger network(InetAddress member) {
            return new BigInteger(1, member.getAddress()).shiftRight(bits() - length);
        }
    }

    /** Checks the box's own address, which must include a prefix length. */
    static String own(String text) {
        var address = parse(text).filter(prefix -> text.contains("/") && prefix.length() > 0);
        if (address.map(Prefix::address)
                .filter(own -> !own.isAnyLocalAddress() && !own.isLoopbackAddress() && !own.isMulticastAddress())
                .isEmpty()) {
            throw ValueRules.invalid(Setting.ADDRESS, text, "an address such as 192.168.1.20/24");
        }
        return text;
    }

    static String host(Setting setting, String text) {
        if (text.contains("/") || parse(text).isEmpty()) {
            throw ValueRules.invalid(setting, text, "an address such as 192.168.1.1");
        }
        return text;
    }

    static String range(String text) {
        if (parse(text).isEmpty()) {
            throw ValueRules.invalid(Setting.ALLOW, text, "an address such as 203.0.113.7, or 100.64.0.0/10");
        }
        return text;
    }

    /** Whether Linux would refuse a route through this gateway. Only IPv4 is judged, since IPv6 has link-local ones. */
    static boolean isOutOfReach(String gateway, String own) {
        return !gateway.contains(":")
                && !own.contains(":")
                && parse(own)
                        .flatMap(prefix -> parse(gateway)
                                .filter(other ->
                                        !prefix.network(other.address()).equals(prefix.network(prefix.address()))))
                        .isPresent();
    }

    private static Optional<Prefix> parse(String text) {
        var parts = FORM.matcher(text);
        try {
            if (parts.matches()) {
                var address = InetAddress.ofLiteral(parts.group(1));
                int bits = 8 * address.getAddress().length;
                int length = parts.group(2) == null ? bits : Integer.parseInt(parts.group(2));
                return Optional.of(new Prefix(address, length)).filter(_ -> length <= bits);
            }
        } catch (IllegalArgumentException _) {
            // Such as 192.168.1.300.
        }
        return Optional.empty();
    }
}
