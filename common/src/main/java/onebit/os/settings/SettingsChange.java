package onebit.os.settings;

import java.io.IOException;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import onebit.os.base.BadInput;

/**
 * New values for some settings, each checked. All others stay as they are.
 *
 * @param values an empty one unsets its setting
 */
public record SettingsChange(Map<Setting, String> values) {
    public static final SettingsChange NONE = new SettingsChange(Map.of());

    public SettingsChange {
        var checked = new EnumMap<Setting, String>(Setting.class);
        values.forEach((setting, value) -> checked.put(setting, value.isEmpty() ? value : setting.checked(value)));
        values = Collections.unmodifiableMap(checked);
    }

    public SettingsChange with(Setting setting, String value) {
        var all = new HashMap<>(values);
        all.put(setting, value);
        return new SettingsChange(all);
    }

    /** Unsets a key, or a whole table. For a table, the keys that this change sets stay set. */
    public SettingsChange unsetting(String name) {
        var all = new HashMap<>(values);
        for (var setting : Setting.named(name)) {
            if (setting.key().equals(name) && sets(setting)) {
                throw new BadInput(name + " is both set and unset", "remove one of the two");
            }
            all.putIfAbsent(setting, "");
        }
        return new SettingsChange(all);
    }

    public boolean sets(Setting setting) {
        return !values.getOrDefault(setting, "").isEmpty();
    }

    /** Refuses settings that do not fit together. */
    public BoxSettings applyTo(BoxSettings before) throws IOException {
        return applyTo(before, (_, refusal) -> refusal);
    }

    /** {@code located} adds the setting's file and line to an error. */
    BoxSettings applyTo(BoxSettings before, BiFunction<Setting, BadInput, BadInput> located) throws IOException {
        var all = new HashMap<>(before.values());
        for (var setting : Setting.values()) {
            // Unsetting an address also unsets its gateway; likewise a network's password and a certificate's key.
            setting.needs().filter(needed -> "".equals(values.get(needed))).ifPresent(_ -> all.remove(setting));
        }
        all.putAll(values);
        var after = new BoxSettings(all);
        for (var setting : values.keySet()) {
            try {
                if (sets(setting)) {
                    requireFit(setting, after);
                }
            } catch (BadInput e) {
                throw located.apply(setting, e);
            }
        }
        // A value that only repeats its default is not stored.
        return SettingsFiles.read(SettingsFiles.of(after));
    }

    private static void requireFit(Setting setting, BoxSettings after) throws IOException {
        var missing = setting.needs().filter(needed -> after.get(needed).isEmpty());
        if (missing.isPresent()) {
            throw new BadInput(
                    "'%s' is missing, which %s needs"
                            .formatted(missing.orElseThrow().keyInTable(), setting.key()),
                    "add it");
        }
        var gateway = after.get(Setting.GATEWAY).orElse("");
        var address = after.get(Setting.ADDRESS).orElse("");
        if ((setting == Setting.ADDRESS || setting == Setting.GATEWAY) && Addresses.isOutOfReach(gateway, address)) {
            throw new BadInput(
                    "the gateway %s is not in the network of %s".formatted(gateway, address),
                    "give a gateway in that network, or unset network.gateway");
        }
        if (setting == Setting.TLS_CERTIFICATE || setting == Setting.TLS_KEY) {
            TlsPem.requireMatch(
                    after.get(Setting.TLS_CERTIFICATE).orElseThrow(),
                    after.get(Setting.TLS_KEY).orElseThrow());
        }
    }

    /** Without the values, of which some are secrets. */
    @Override
    public String toString() {
        return values.keySet().toString();
    }
}
