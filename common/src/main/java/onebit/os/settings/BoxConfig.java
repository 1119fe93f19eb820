package onebit.os.settings;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import onebit.os.toml.Located;
import onebit.os.toml.TomlTable;

/**
 * A box.toml whose values have each been checked.
 *
 * @param places the FILE:LINE of each setting
 */
public record BoxConfig(SettingsChange change, List<ModelEntry> models, Map<Setting, String> places) {
    public static final BoxConfig NONE = new BoxConfig(SettingsChange.NONE, List.of(), Map.of());

    public static BoxConfig read(Path file) {
        var folder = file.resolveSibling("");
        return parse(file, TextFile.read(file), path -> TextFile.read(Places.resolve(folder, path)));
    }

    /** {@code file} is for messages and for the models' paths. {@code textOf} reads a file that the text names. */
    static BoxConfig parse(Path file, String text, UnaryOperator<String> textOf) {
        var top = TomlTable.parse(file, text).withSecrets();
        var tables = Stream.of(Setting.values())
                .collect(Collectors.groupingBy(
                        Setting::table,
                        LinkedHashMap::new,
                        Collectors.mapping(Setting::keyInTable, Collectors.toList())));
        var known = new ArrayList<>(requireNonNull(tables.remove("")));
        known.addAll(tables.keySet());
        known.addAll(List.of("models", "unset"));
        top.allowing(known.toArray(String[]::new));
        tables.forEach((name, keys) -> top.table(name).allowing(keys.toArray(String[]::new)));

        var values = new HashMap<Setting, String>();
        var places = new HashMap<Setting, String>();
        for (var setting : Setting.values()) {
            var table = setting.table().isEmpty() ? top : top.table(setting.table());
            if (table.keys().contains(setting.keyInTable())) {
                values.put(setting, value(setting, table, textOf));
                places.put(setting, table.where(setting.keyInTable()));
            }
        }
        var change = new SettingsChange(values);
        for (var name : Located.listOf(top, "unset", TomlTable.Form.ANY)) {
            try {
                change = change.unsetting(name.value().strip());
            } catch (BadInput e) {
                throw e.at(name.where());
            }
        }
        return new BoxConfig(change, ModelEntry.listIn(top, file.resolveSibling("")), Map.copyOf(places));
    }

    public BoxConfig with(SettingsChange other) {
        return new BoxConfig(other, models, places);
    }

    /** Applies the change. An error names the line of the setting. */
    public BoxSettings applyTo(BoxSettings before) throws IOException {
        return change.applyTo(
                before,
                (setting, refusal) ->
                        places.containsKey(setting) ? refusal.at(requireNonNull(places.get(setting))) : refusal);
    }

    private static String value(Setting setting, TomlTable table, UnaryOperator<String> textOf) {
        var key = setting.keyInTable();
        if (setting.isFlag()) {
            return Boolean.toString(table.flag(key, false));
        }
        var entries = setting.isList()
                ? Located.listOf(table, key, TomlTable.Form.ANY)
                : Located.optional(table, key, TomlTable.Form.ANY).stream().toList();
        var items = new ArrayList<String>();
        for (var entry : entries) {
            try {
                items.add(
                        switch (setting) {
                            case SSH_KEYS -> sshKeys(entry.value().strip(), textOf);
                            case TLS_CERTIFICATE, TLS_KEY -> setting.checked(pem(setting, entry.value(), textOf));
                            default -> ValueRules.check(setting, entry.value());
                        });
            } catch (BadInput e) {
                throw e.at(entry.where());
            }
        }
        return String.join("\n", items);
    }

    private static String sshKeys(String entry, UnaryOperator<String> textOf) {
        if (SshKeys.isKey(entry)) {
            return SshKeys.lines(SshKeys.in(entry, _ -> "ssh_keys", refusal -> {
                throw refusal;
            }));
        }
        String text;
        try {
            text = textOf.apply(entry);
        } catch (BadInput e) {
            throw new BadInput(e.problem(), SshKey.FIX);
        }
        return SshKeys.lines(SshKeys.in(text, entry));
    }

    private static String pem(Setting setting, String value, UnaryOperator<String> textOf) {
        try {
            return value.contains("-----") || value.strip().contains("\n") ? value : textOf.apply(value.strip());
        } catch (BadInput e) {
            // The value may be the private key itself instead of a path, so the message must not quote it.
            throw setting.isSecret()
                    ? new BadInput("cannot read the file that tls.key names as text", "check the path")
                    : e;
        }
    }
}
