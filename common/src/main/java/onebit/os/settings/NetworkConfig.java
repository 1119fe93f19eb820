package onebit.os.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.toml.TomlTable;
import onebit.os.toml.TomlTable.Form;
import org.apache.commons.lang3.StringUtils;

/** Turns box.toml's [network] and [wifi] into the files that systemd-networkd, the firewall and iwd read. */
final class NetworkConfig {
    private static final Form NETWORK_NAME = Form.of("[^\\p{Cntrl}]+", "the network's name");
    private static final Form PASSPHRASE = Form.of("[ -~]{8,63}", "8 to 63 ASCII characters");
    private static final int MAX_NAME_BYTES = 32;

    private NetworkConfig() {}

    static Map<String, String> wired(TomlTable network) {
        network.allowing("address", "gateway", "dns", "allow");
        var files = new HashMap<String, String>();
        var allowed = network.strings("allow", Form.ANY).stream()
                .map(value -> address(network, "allow", value, "(/\\d+)?"))
                .toList();
        if (!allowed.isEmpty()) {
            files.put("allow", String.join("\n", allowed));
        }
        if (!Collections.disjoint(network.keys(), List.of("address", "gateway", "dns"))) {
            var own = address(network, "address", network.requiredString("address", Form.ANY), "/\\d+");
            var gateway = network.string("gateway", Form.ANY).map(value -> address(network, "gateway", value, ""));
            var dns = network.strings("dns", Form.ANY).stream()
                    .map(value -> address(network, "dns", value, ""))
                    .toList();
            files.put("network", """
                    [Match]
                    Type=ether
                    Kind=!*
                    [Network]
                    MulticastDNS=yes
                    LLMNR=no
                    Gateway=%s
                    DNS=%s
                    [Address]
                    Address=%s
                    NFTSet=prefix:inet:onebit:on_link%s
                    [IPv6AcceptRA]
                    NFTSet=prefix:inet:onebit:on_link6
                    """.formatted(
                            gateway.orElse(""),
                            dns.isEmpty() ? gateway.orElse("") : String.join(" ", dns),
                            own,
                            own.contains(":") ? "6" : "4"));
        }
        return files;
    }

    static Map<String, String> wifi(TomlTable wifi) {
        if (wifi.allowing("ssid", "password", "hidden").keys().isEmpty()) {
            return Map.of();
        }
        var name = wifi.requiredString("ssid", NETWORK_NAME);
        if (name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
            throw wifi.bad("ssid", "a network's name has at most 32 bytes", "check the name");
        }
        var password = wifi.secret("password", PASSPHRASE);
        // iwd takes the network's name from the file's, in hex unless it is plain.
        var stem = name.matches("[A-Za-z0-9_-]([A-Za-z0-9_ -]*[A-Za-z0-9_-])?")
                ? name
                : "=" + HexFormat.of().formatHex(name.getBytes(UTF_8));
        var security = password.map(
                text -> "[Security]\nPassphrase=" + text.replace("\\", "\\\\").replace(" ", "\\s") + "\n");
        return Map.of(
                "wifi-file", stem + (password.isPresent() ? ".psk" : ".open"),
                "wifi", security.orElse("") + "[Settings]\nHidden=" + wifi.flag("hidden", false) + "\n");
    }

    /** {@code prefix} is a pattern for what may follow the address. */
    private static String address(TomlTable table, String key, String value, String prefix) {
        var text = value.strip();
        try {
            if (text.matches("((0|[1-9]\\d*)(\\.(0|[1-9]\\d*)){3}|[\\p{XDigit}:]*:[\\p{XDigit}:]*)" + prefix)) {
                int bits = 8
                        * InetAddress.ofLiteral(StringUtils.substringBefore(text, '/'))
                                .getAddress()
                                .length;
                if (!text.contains("/") || Integer.parseInt(StringUtils.substringAfter(text, '/')) <= bits) {
                    return text;
                }
            }
        } catch (IllegalArgumentException _) {
            // The message below covers this too.
        }
        throw new BadInput(
                "%s: '%s' will not do for %s".formatted(table.where(key, value), value, key),
                "give an address such as 192.168.1.20" + (prefix.isEmpty() ? "" : "/24"));
    }
}
