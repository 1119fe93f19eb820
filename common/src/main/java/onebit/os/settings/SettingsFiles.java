package onebit.os.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Settings as the text files of a box's settings folder, by their names. Every version reads and writes these, and
 * systemd-networkd, iwd, sshd and nginx take them as they are, so a boot needs no Java.
 */
public final class SettingsFiles {
    public static final List<String> NAMES =
            Stream.of(Setting.values()).map(Setting::file).distinct().toList();

    private static final String NETWORK = Setting.ADDRESS.file();
    private static final String WIFI = Setting.WIFI_PASSWORD.file();
    private static final String WIFI_FILE = Setting.WIFI_SSID.file();
    private static final Pattern IWD_NAME = Pattern.compile("(?:=((?:\\p{XDigit}{2})+)|([^=/][^/]*))\\.(psk|open)");

    private SettingsFiles() {}

    public static SortedMap<String, String> of(BoxSettings settings) {
        var files = new TreeMap<String, String>();
        settings.values().forEach((setting, value) -> {
            if (hasOwnFile(setting)) {
                files.put(setting.file(), value + "\n");
            }
        });
        settings.get(Setting.ADDRESS).ifPresent(address -> files.put(NETWORK, network(address, settings)));
        settings.get(Setting.WIFI_SSID).ifPresent(ssid -> files.putAll(wifi(ssid, settings)));
        return files;
    }

    /** Parses the files without validating the values. */
    public static BoxSettings read(Map<String, String> files) {
        var values = new HashMap<Setting, String>();
        for (var setting : Setting.values()) {
            if (hasOwnFile(setting)) {
                values.put(
                        setting,
                        files.getOrDefault(setting.file(), "")
                                .lines()
                                .map(String::strip)
                                .filter(line -> !line.isEmpty() && !(setting.isList() && line.startsWith("#")))
                                .collect(joining("\n")));
            }
        }
        values.putAll(readNetwork(files.getOrDefault(NETWORK, "")));
        values.putAll(readWifi(files.getOrDefault(WIFI_FILE, ""), files.getOrDefault(WIFI, "")));
        return new BoxSettings(values);
    }

    /**
     * The files that a change of the {@code named} settings must write, with an empty text for one to delete. The others stay byte for byte, also
     * when they hold what this version does not know.
     */
    public static SortedMap<String, String> edits(Map<String, String> stored, Set<Setting> named, BoxSettings after) {
        var old = of(read(stored));
        var wanted = of(after);
        var edits = new TreeMap<String, String>();
        for (var name : NAMES) {
            var text = wanted.getOrDefault(name, "");
            boolean isNamed = named.stream().anyMatch(setting -> setting.file().equals(name));
            if (!text.equals(old.getOrDefault(name, "")) || (isNamed && text.isEmpty() && stored.containsKey(name))) {
                edits.put(name, text);
            }
        }
        return edits;
    }

    static boolean hasOwnFile(Setting setting) {
        return !List.of(NETWORK, WIFI, WIFI_FILE).contains(setting.file());
    }

    private static String network(String address, BoxSettings settings) {
        var gateway = settings.get(Setting.GATEWAY).orElse("");
        return """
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
                        gateway,
                        settings.get(Setting.DNS).orElse(gateway).replace('\n', ' '),
                        address,
                        address.contains(":") ? "6" : "4");
    }

    static Map<Setting, String> readNetwork(String text) {
        var gateway = valueIn(text, "Gateway");
        var dns = valueIn(text, "DNS");
        return Map.of(
                Setting.ADDRESS,
                valueIn(text, "Address"),
                Setting.GATEWAY,
                gateway,
                Setting.DNS,
                dns.equals(gateway) ? "" : dns.replaceAll("\\s+", "\n"));
    }

    private static Map<String, String> wifi(String ssid, BoxSettings settings) {
        var password = settings.get(Setting.WIFI_PASSWORD);
        // iwd takes the network's name from the file's, in hex unless it is plain.
        var stem = ssid.matches("[A-Za-z0-9_-]([A-Za-z0-9_ -]*[A-Za-z0-9_-])?")
                ? ssid
                : "=" + HexFormat.of().formatHex(ssid.getBytes(UTF_8));
        var security = password.map(
                text -> "[Security]\nPassphrase=" + text.replace("\\", "\\\\").replace(" ", "\\s") + "\n");
        var hidden = settings.get(Setting.WIFI_HIDDEN).orElse("false");
        return Map.of(
                WIFI_FILE, stem + (password.isPresent() ? ".psk\n" : ".open\n"),
                WIFI, security.orElse("") + "[Settings]\nHidden=" + hidden + "\n");
    }

    /** Empty unless the two are the name and the text of a profile for iwd, of an open network or with a password. */
    static Map<Setting, String> readWifi(String fileName, String profile) {
        var name = IWD_NAME.matcher(fileName.strip());
        var password = Pattern.compile("\\\\([s\\\\])")
                .matcher(valueIn(profile, "Passphrase"))
                .replaceAll(escape -> escape.group(1).equals("s") ? " " : "\\\\");
        if (!name.matches() || name.group(3).equals("open") != password.isEmpty()) {
            return Map.of();
        }
        return Map.of(
                Setting.WIFI_SSID,
                name.group(1) == null
                        ? name.group(2)
                        : new String(HexFormat.of().parseHex(name.group(1)), UTF_8),
                Setting.WIFI_PASSWORD,
                password,
                Setting.WIFI_HIDDEN,
                valueIn(profile, "Hidden").equals("true") ? "true" : "");
    }

    private static String valueIn(String ini, String key) {
        return ini.lines()
                .map(String::strip)
                .filter(line -> line.startsWith(key + "="))
                .map(line -> line.substring(key.length() + 1).strip())
                .findFirst()
                .orElse("");
    }
}
