package onebit.os.toml;

import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Hashable;

/** A value from a list, with its {@code FILE:LINE}, for errors that only a later stage can detect. */
public record Located(String value, String where) implements Hashable {
    public static List<Located> listOf(TomlTable table, String key, TomlTable.Form form) {
        return table.strings(key, form).stream()
                .map(value -> new Located(value, table.where(key, value)))
                .toList();
    }

    public static Optional<Located> optional(TomlTable table, String key, TomlTable.Form form) {
        return table.string(key, form).map(value -> new Located(value, table.where(key)));
    }

    public static List<String> values(List<Located> list) {
        return list.stream().map(Located::value).toList();
    }

    public BadInput bad(String problem, String fix) {
        return new BadInput(where + ": " + problem, fix);
    }

    /** Only the value, so that moving a line changes no cache key. */
    @Override
    public Object hashedParts() {
        return value;
    }

    @Override
    public String toString() {
        return value;
    }
}
