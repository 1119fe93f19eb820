package onebit.os.model;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.toml.TomlTable;

/**
 * A model that the page offers to a new owner.
 *
 * @param size about what its download takes
 */
public record SuggestedModel(String name, String source, String about, long size, Optional<String> architecture) {
    /** An overlay can replace it. */
    public static final String PATH = "/usr/share/1bit-os/suggested-models.toml";

    private static final TomlTable.Form SOURCE =
            TomlTable.Form.of("\\s*(hf:|https?://)\\S+\\s*", "hf:OWNER/REPO:QUANT, or a web address");

    /** {@code file} is for messages. */
    public static List<SuggestedModel> parse(Path file, String text) {
        return TomlTable.parse(file, text).allowing("models").tables("models").stream()
                .map(SuggestedModel::of)
                .toList();
    }

    private static SuggestedModel of(TomlTable table) {
        table.allowing("name", "source", "about", "megabytes", "architecture");
        return new SuggestedModel(
                table.requiredString("name", TomlTable.Form.ANY).strip(),
                table.requiredString("source", SOURCE).strip(),
                table.string("about", TomlTable.Form.ANY).orElse("").strip(),
                table.number("megabytes", 1, 10_000_000) * 1_000_000,
                table.string("architecture", TomlTable.Form.ANY)
                        .map(name -> name.strip().toLowerCase(Locale.ROOT)));
    }
}
