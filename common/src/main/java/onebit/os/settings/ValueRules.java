package onebit.os.settings;

import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.channel.Channel;
import org.apache.commons.lang3.StringUtils;

/** What each setting's value must be, wherever it comes from. */
final class ValueRules {
    /** The names that Linux has for ACPI's profiles. A board offers some of them. */
    private static final List<String> POWER_MODES =
            List.of("low-power", "cool", "quiet", "balanced", "balanced-performance", "performance");

    private static final String TIME = "([01]?\\d|2[0-3]|24(?=:?00$)):?([0-5]\\d)";
    private static final Pattern WINDOW = Pattern.compile(TIME + " *[-–] *" + TIME);
    private static final Pattern DAYS = Pattern.compile("(?i)([12]?\\d|30) *(d|days?)?");
    private static final int MAX_SSID_BYTES = 32;

    private ValueRules() {}

    /** Checks a value, or one item of a list, and returns its normalised form. */
    static String check(Setting setting, String given) {
        // A Wi-Fi network's name and password may start or end with a space.
        var value = setting.table().equals("wifi") ? given : given.strip();
        return switch (setting) {
            case HOSTNAME ->
                matching(
                        setting,
                        value,
                        "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?",
                        "up to 63 letters, digits and inner hyphens, without .local");
            case SSH_KEYS -> SshKey.parse(value).line();
            case API_KEY -> matching(setting, value, Setting.API_KEY_FORM, Setting.API_KEY_IN_WORDS);
            case TIME_ZONE -> timeZone(value);
            case POWER_MODE -> oneOf(setting, value, POWER_MODES);
            case WIFI_SSID -> ssid(value);
            case WIFI_PASSWORD -> matching(setting, value, "[ -~]{8,63}", "8 to 63 ASCII characters");
            case WIFI_HIDDEN, UPDATE_HOLD -> oneOf(setting, value, List.of("true", "false"));
            case ADDRESS -> Addresses.own(value);
            case GATEWAY, DNS -> Addresses.host(setting, value);
            case ALLOW -> Addresses.range(value);
            case CHANNEL -> matching(setting, value.toLowerCase(Locale.ROOT), Channel.NAME_FORM, Channel.NAME_IN_WORDS);
            case REBOOT_WINDOW -> window(value);
            case UPDATE_DELAY -> delay(value);
            case UPDATE_LOGIN ->
                matching(setting, value, "[!-~&&[^:]]{1,256}:[ -~]{0,2048}", "USER:PASSWORD, in ASCII");
            case ROUTING -> oneOf(setting, value, List.of("lenient", "strict"));
            case IDLE_TIME ->
                matching(setting, value, "never|[1-9]\\d{0,4}[smh]", "a time such as 90s, 30m or 2h, or never");
            case MEMORY_LIMIT ->
                matching(
                        setting,
                        value,
                        "(?i)[1-9]\\d{0,5}(\\.\\d+)? ?[MG](iB|B)?",
                        "a size with its unit, such as 100G");
            case TLS_CERTIFICATE -> TlsPem.chain(value);
            case TLS_KEY -> TlsPem.key(value);
        };
    }

    static BadInput invalid(Setting setting, String value, String expected) {
        // A value of several lines is probably the wrong file, which may hold a secret, so it is not quoted.
        var what = setting.isSecret() || value.contains("\n")
                ? "the value"
                : "'" + StringUtils.abbreviate(value.replaceAll("\\p{Cc}", "?"), 70) + "'";
        return new BadInput("%s is invalid for %s".formatted(what, setting.key()), "give " + expected);
    }

    private static String matching(Setting setting, String value, String pattern, String expected) {
        if (!value.matches(pattern)) {
            throw invalid(setting, value, expected);
        }
        return value;
    }

    private static String oneOf(Setting setting, String value, List<String> words) {
        var word = value.toLowerCase(Locale.ROOT);
        if (!words.contains(word)) {
            throw invalid(setting, value, String.join(" or ", words));
        }
        return word;
    }

    private static String ssid(String name) {
        if (!name.matches("\\P{Cc}+") || name.getBytes(StandardCharsets.UTF_8).length > MAX_SSID_BYTES) {
            throw invalid(Setting.WIFI_SSID, name, "the network's name, which has at most 32 bytes");
        }
        return name;
    }

    private static String window(String value) {
        if (value.equalsIgnoreCase("never")) {
            return "never";
        }
        var span = WINDOW.matcher(value);
        if (span.matches()) {
            var from = StringUtils.leftPad(span.group(1), 2, '0') + ":" + span.group(2);
            var to = StringUtils.leftPad(span.group(3), 2, '0') + ":" + span.group(4);
            if (!from.equals(to)) {
                return from + "-" + to;
            }
        }
        throw invalid(Setting.REBOOT_WINDOW, value, "a span such as 03:00-05:00, or never");
    }

    private static String delay(String value) {
        var days = DAYS.matcher(value);
        if (!days.matches()) {
            throw invalid(Setting.UPDATE_DELAY, value, "0 to 30 days, such as \"7d\"");
        }
        return days.group(1) + "d";
    }

    private static String timeZone(String zone) {
        var names = ZoneId.getAvailableZoneIds();
        if (names.contains(zone)) {
            return zone;
        }
        var known = names.stream().collect(Collectors.toMap(name -> name.toLowerCase(Locale.ROOT), name -> name));
        var name = known.get(zone.toLowerCase(Locale.ROOT).replace(' ', '_'));
        if (name == null) {
            throw invalid(
                    Setting.TIME_ZONE,
                    zone,
                    "a name such as "
                            + Text.nearest(zone, known.keySet()).map(known::get).orElse("Europe/Berlin"));
        }
        return name;
    }
}
