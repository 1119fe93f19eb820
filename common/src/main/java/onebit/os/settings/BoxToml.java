package onebit.os.settings;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.model.EngineOptions;

/** Writes the box.toml that gives a box these settings and models. */
public final class BoxToml {
    private BoxToml() {}

    /**
     * The file's text.
     *
     * @param withheld secrets to leave out. A table that is wrong without its secret becomes a comment: a network
     *     with no password would be joined as an open one.
     */
    public static String of(BoxSettings settings, List<Setting> withheld, List<ModelEntry> models) {
        var text = new StringBuilder();
        Stream.of(Setting.values())
                .filter(setting -> settings.get(setting).isPresent() || withheld.contains(setting))
                .collect(Collectors.groupingBy(Setting::table, LinkedHashMap::new, Collectors.toList()))
                .forEach((table, members) -> {
                    var lines = members.stream()
                            .map(setting -> withheld.contains(setting)
                                    ? "# %s is a secret, which --secrets includes\n".formatted(setting.keyInTable())
                                    : setting.keyInTable() + " = " + value(setting, settings) + "\n")
                            .collect(joining("", table.isEmpty() ? "" : "[" + table + "]\n", ""));
                    boolean incomplete = members.stream()
                            .anyMatch(setting -> withheld.contains(setting)
                                    && setting.needs().isPresent());
                    text.append('\n').append(incomplete ? lines.replaceAll("(?m)^(?!# )", "# ") : lines);
                });
        models.forEach(model -> text.append("\n[[models]]\n").append(model(model)));
        return text.toString().stripLeading();
    }

    private static String value(Setting setting, BoxSettings settings) {
        var value = settings.get(setting).orElseThrow();
        if (setting.isList()) {
            return list(settings.items(setting));
        }
        if (setting.isFlag()) {
            return value;
        }
        return switch (setting) {
            case TLS_CERTIFICATE, TLS_KEY -> "'''\n" + value + "\n'''";
            default -> quoted(value);
        };
    }

    private static String model(ModelEntry model) {
        var lines = new StringJoiner("\n", "", "\n");
        model.name().ifPresent(name -> lines.add("name = " + quoted(name)));
        lines.add("source = " + quoted(model.source()));
        var hashes = model.sha256().stream().map(Sha256::hex).toList();
        lines.add("sha256 = " + (hashes.size() == 1 ? quoted(hashes.getFirst()) : list(hashes)));
        model.options().flatMap(EngineOptions::context).ifPresent(context -> lines.add("context = " + context));
        model.options()
                .map(EngineOptions::more)
                .filter(more -> !more.isEmpty())
                .ifPresent(more -> lines.add("options = " + list(more)));
        model.options()
                .flatMap(EngineOptions::memory)
                .ifPresent(bytes -> lines.add("memory = " + quoted(exactSize(bytes))));
        if (model.role().byDefault()) {
            lines.add("default = true");
        }
        model.role().pinned().ifPresent(pinned -> lines.add("pinned = " + pinned));
        if (!model.role().aliases().isEmpty()) {
            lines.add("aliases = " + list(model.role().aliases()));
        }
        return lines.toString();
    }

    private static String exactSize(long bytes) {
        int unit = Math.min(Long.numberOfTrailingZeros(bytes) / 10, 3);
        return (bytes >> (10 * unit)) + List.of("", "K", "M", "G").get(unit);
    }

    private static String list(List<String> items) {
        var line = items.stream().map(BoxToml::quoted).collect(joining(", ", "[", "]"));
        return line.length() <= 80
                ? line
                : items.stream().map(item -> "  " + quoted(item) + ",\n").collect(joining("", "[\n", "]"));
    }

    // TOML's strings have JSON's escapes.
    private static String quoted(String text) {
        return Json.MAPPER.writeValueAsString(text);
    }
}
