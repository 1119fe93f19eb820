package onebit.os.settings;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.BadInput;

/** The setup folder's text files, as `flash` writes them for any version, or as a person types them. */
final class SetupTexts {
    private static final String WIFI = Setting.WIFI_PASSWORD.file();
    private static final String WIFI_FILE = Setting.WIFI_SSID.file();
    private static final String USE_BOX_TOML = "put a box.toml with [%s] in setup/ instead";

    private SetupTexts() {}

    /** An empty text unsets its setting. {@code stored} supplies the missing half of the Wi-Fi pair. */
    static SettingsChange changeOf(Map<String, String> texts, Map<String, String> stored) {
        var values = new HashMap<Setting, String>();
        for (var setting : Setting.values()) {
            var text = texts.get(setting.file());
            if (text != null && SettingsFiles.hasOwnFile(setting)) {
                var value = SettingsFiles.read(Map.of(setting.file(), text)).get(setting);
                // An empty API key file is refused, so that it cannot replace the key that clients use.
                values.put(setting, setting == Setting.API_KEY ? setting.checked(value.orElse("")) : value.orElse(""));
            }
        }
        Optional.ofNullable(texts.get(Setting.ADDRESS.file())).ifPresent(text -> values.putAll(network(text.strip())));
        if (texts.containsKey(WIFI) || texts.containsKey(WIFI_FILE)) {
            values.putAll(wifi(texts, stored));
        }
        return new SettingsChange(values);
    }

    private static Map<Setting, String> network(String text) {
        if (!text.startsWith("[")) {
            return Map.of(Setting.ADDRESS, text);
        }
        var values = SettingsFiles.readNetwork(text);
        var understood = SettingsFiles.of(new BoxSettings(values))
                .getOrDefault(Setting.ADDRESS.file(), "")
                .lines()
                .toList();
        if (!text.lines().map(String::strip).allMatch(line -> line.isEmpty() || understood.contains(line))) {
            throw new BadInput(
                    "it is neither an address such as 192.168.1.20/24 nor what `flash` writes",
                    USE_BOX_TOML.formatted("network"));
        }
        return values;
    }

    private static Map<Setting, String> wifi(Map<String, String> texts, Map<String, String> stored) {
        var name = texts.getOrDefault(WIFI_FILE, stored.getOrDefault(WIFI_FILE, ""));
        var profile = texts.getOrDefault(WIFI, stored.getOrDefault(WIFI, ""));
        if (texts.values().stream().allMatch(String::isBlank)) {
            return Map.of(Setting.WIFI_SSID, "");
        }
        var values = SettingsFiles.readWifi(name, profile);
        if (values.isEmpty() || !profile.strip().startsWith("[")) {
            throw new BadInput("this is not what `flash` writes for Wi-Fi", USE_BOX_TOML.formatted("wifi"));
        }
        return values;
    }
}
