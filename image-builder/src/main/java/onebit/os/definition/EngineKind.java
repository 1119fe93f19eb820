package onebit.os.definition;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.Locale;
import onebit.os.toml.TomlTable;

/** The inference engines that an image can run. */
public enum EngineKind {
    STOCK,
    HRX;

    public static final TomlTable.Form FORM = TomlTable.Form.of(
            Arrays.stream(values()).map(EngineKind::toString).collect(joining("|")),
            "one of " + Arrays.toString(values()));

    public static EngineKind named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
