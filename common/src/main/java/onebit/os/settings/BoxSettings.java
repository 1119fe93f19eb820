package onebit.os.settings;

import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.BadInput;

/** The settings that a box has. Those that an older version stored have not been checked. */
public record BoxSettings(Map<Setting, String> values) {
    public static final BoxSettings NONE = new BoxSettings(Map.of());

    public BoxSettings {
        var present = new EnumMap<Setting, String>(Setting.class);
        present.putAll(values);
        present.values().removeIf(String::isEmpty);
        values = Collections.unmodifiableMap(present);
    }

    public Optional<String> get(Setting setting) {
        return Optional.ofNullable(values.get(setting));
    }

    public List<String> items(Setting list) {
        return values.getOrDefault(list, "").lines().toList();
    }

    /** The value in its normalised form. Empty if it is unset or invalid. */
    public Optional<String> valid(Setting setting) {
        try {
            return get(setting).map(setting::checked);
        } catch (BadInput _) {
            return Optional.empty();
        }
    }

    public List<SshKey> sshKeys() {
        return items(Setting.SSH_KEYS).stream()
                .flatMap(line -> SshKey.ifValid(line).stream())
                .toList();
    }

    /** Without the values, of which some are secrets. */
    @Override
    public String toString() {
        return values.keySet().toString();
    }
}
