package onebit.os.settings;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;

/** A key of box.toml. Its value is text everywhere; a list has an item to a line. */
public enum Setting {
    HOSTNAME("hostname", "hostname"),
    SSH_KEYS("ssh_keys", "ssh-keys"),
    API_KEY("api_key", "api-key"),
    TIME_ZONE("time_zone", "time-zone"),
    POWER_MODE("power_mode", "power-mode"),
    WIFI_SSID("wifi.ssid", "wifi-file"),
    WIFI_PASSWORD("wifi.password", "wifi"),
    WIFI_HIDDEN("wifi.hidden", "wifi"),
    ADDRESS("network.address", "network"),
    GATEWAY("network.gateway", "network"),
    DNS("network.dns", "network"),
    ALLOW("network.allow", "allow"),
    CHANNEL("update.channel", "channel"),
    REBOOT_WINDOW("update.reboot_window", "reboot-window"),
    UPDATE_HOLD("update.hold", "update-hold"),
    UPDATE_DELAY("update.delay", "update-delay"),
    UPDATE_LOGIN("update.login", "update-login"),
    ROUTING("serving.routing", "routing"),
    IDLE_TIME("serving.idle_time", "idle-time"),
    MEMORY_LIMIT("serving.memory_limit", "memory-limit"),
    TLS_CERTIFICATE("tls.certificate", "tls-certificate"),
    TLS_KEY("tls.key", "tls-key");

    public static final String API_KEY_FORM = "[A-Za-z0-9._~+/=-]{8,512}";
    public static final String API_KEY_IN_WORDS = "8 to 512 letters, digits and ._~+/=-";

    private final String key;
    private final String file;

    Setting(String key, String file) {
        this.key = key;
        this.file = file;
    }

    /** The settings of a key, such as "wifi.password", or of a whole table, such as "wifi". */
    public static List<Setting> named(String name) {
        var found = Stream.of(values())
                .filter(setting -> !name.isEmpty()
                        && (setting.key.equals(name) || setting.table().equals(name)))
                .toList();
        if (found.isEmpty()) {
            var keys = Stream.of(values()).map(Setting::key).toList();
            throw new BadInput(
                    "there is no such setting to unset",
                    Text.nearest(name, keys)
                            .map(nearest -> "write '" + nearest + "'")
                            .orElse("name a table, or one of " + String.join(", ", keys)));
        }
        return found;
    }

    @JsonValue
    public String key() {
        return key;
    }

    /** The name of its TOML table, or an empty string for a top-level key. */
    String table() {
        return key.contains(".") ? StringUtils.substringBefore(key, '.') : "";
    }

    String keyInTable() {
        return key.substring(key.indexOf('.') + 1);
    }

    /** The file that holds it, in the box's settings folder and in the ESP's setup folder. */
    public String file() {
        return file;
    }

    public boolean isList() {
        return this == SSH_KEYS || this == DNS || this == ALLOW;
    }

    /** Whether box.toml gives it as true or false, with no quotes. */
    boolean isFlag() {
        return this == WIFI_HIDDEN || this == UPDATE_HOLD;
    }

    public boolean isSecret() {
        return this == API_KEY || this == WIFI_PASSWORD || this == UPDATE_LOGIN || this == TLS_KEY;
    }

    /** Whether a wrong value can cut the operator off. */
    public boolean needsConfirmation() {
        return this == SSH_KEYS || table().equals("wifi") || table().equals("network");
    }

    /** The setting without which this one means nothing. */
    Optional<Setting> needs() {
        return Optional.ofNullable(
                switch (this) {
                    case WIFI_PASSWORD, WIFI_HIDDEN -> WIFI_SSID;
                    case GATEWAY, DNS -> ADDRESS;
                    case TLS_KEY -> TLS_CERTIFICATE;
                    case TLS_CERTIFICATE -> TLS_KEY;
                    default -> null;
                });
    }

    /** The value as it is stored. A BadInput never repeats a secret, and does not say where the value is from. */
    public String checked(String value) {
        return isList()
                ? value.lines()
                        .filter(item -> !item.isBlank())
                        .map(item -> ValueRules.check(this, item))
                        .distinct()
                        .collect(joining("\n"))
                : ValueRules.check(this, value);
    }
}
