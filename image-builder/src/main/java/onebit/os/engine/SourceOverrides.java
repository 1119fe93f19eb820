package onebit.os.engine;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import org.apache.commons.lang3.StringUtils;

/** Unmerged work to build in place of some pins: for each, a folder or a commit. */
public record SourceOverrides(Map<PinName, String> replacements) {
    public static final SourceOverrides NONE = new SourceOverrides(Map.of());

    /** From words of the form PIN=DIR or PIN=COMMIT. */
    public static SourceOverrides parse(List<String> words) {
        var replacements = new EnumMap<PinName, String>(PinName.class);
        for (var word : words) {
            var value = StringUtils.substringAfter(word, '=');
            if (value.isEmpty() || !(Pins.COMMIT.accepts(value) || Files.isDirectory(Path.of(value)))) {
                throw new BadInput(
                        "--source %s names neither a folder nor a full commit id".formatted(word),
                        "write PIN=DIR, or PIN=COMMIT with all 40 hex digits");
            }
            var name = PinName.named(StringUtils.substringBefore(word, '='));
            if (replacements.put(name, value) != null) {
                throw new BadInput("--source names %s twice".formatted(name), "give it once");
            }
        }
        return new SourceOverrides(replacements);
    }

    public boolean any() {
        return !replacements.isEmpty();
    }
}
