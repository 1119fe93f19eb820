package onebit.os.settings;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;

/**
 * One line of what a change does, with no secret in it. A list has a line for each item that comes or goes.
 *
 * @param before empty when it was not set
 * @param after empty when it is unset
 */
public record SettingDifference(String key, String before, String after) {
    private static final String SECRET = "(secret)";

    public static List<SettingDifference> between(BoxSettings before, BoxSettings after) {
        var differences = new ArrayList<SettingDifference>();
        for (var setting : Setting.values()) {
            var old = before.get(setting).orElse("");
            var now = after.get(setting).orElse("");
            if (old.equals(now)) {
                continue;
            }
            var gone = without(before.items(setting), after.items(setting));
            var come = without(after.items(setting), before.items(setting));
            if (setting.isList() && !(gone.isEmpty() && come.isEmpty())) {
                gone.forEach(item -> differences.add(new SettingDifference(setting.key(), shown(setting, item), "")));
                come.forEach(item -> differences.add(new SettingDifference(setting.key(), "", shown(setting, item))));
            } else {
                differences.add(new SettingDifference(setting.key(), shown(setting, old), shown(setting, now)));
            }
        }
        return differences;
    }

    /** As a row of a table. */
    public List<String> row() {
        return before.isEmpty()
                ? List.of("+", key, after)
                : after.isEmpty() ? List.of("-", key, before) : List.of("~", key, before + " -> " + after);
    }

    private static List<String> without(List<String> items, List<String> others) {
        return items.stream().filter(item -> !others.contains(item)).toList();
    }

    private static String shown(Setting setting, String value) {
        if (value.isEmpty() || setting.isSecret()) {
            return value.isEmpty() ? value : SECRET;
        }
        return switch (setting) {
            case TLS_CERTIFICATE -> TlsPem.summary(value);
            case SSH_KEYS ->
                value.lines()
                        .map(line -> SshKey.ifValid(line).map(SshKey::summary).orElse("(a line that is not a key)"))
                        .collect(joining(", "));
            default -> value.replace("\n", ", ").replaceAll("\\p{Cc}", "?");
        };
    }
}
