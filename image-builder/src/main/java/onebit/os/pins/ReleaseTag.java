package onebit.os.pins;

import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import onebit.os.channel.Versions;
import onebit.os.toml.TomlTable;

/** The names of the tags that are releases. All others, such as v2026.48-rc1 or nightly, are ignored. */
public final class ReleaseTag {
    /** Orders tags by version: v2026.47, v2026.47.1, v2026.47.10, v2027.01. */
    public static final Comparator<String> ORDER = Versions.ORDER.thenComparing(Comparator.naturalOrder());

    static final String REFS = "refs/tags/";
    static final String NAME = "v\\d+\\.\\d+(\\.\\d+)?";

    private static final TomlTable.Form TYPED = TomlTable.Form.of(
            "(?i)\\s*(%s)?%s\\s*".formatted(REFS, NAME), "a release's tag, such as v2026.47 or v2026.47.1");

    private ReleaseTag() {}

    /** The tag that a user typed; empty if that is no release's. */
    public static Optional<String> parse(String typed) {
        return Optional.of(typed)
                .filter(TYPED::accepts)
                .map(tag -> tag.strip().toLowerCase(Locale.ROOT).replace(REFS, ""));
    }

    /** A table's key "tag". */
    static Optional<String> in(TomlTable table) {
        return table.string("tag", TYPED).flatMap(ReleaseTag::parse);
    }
}
