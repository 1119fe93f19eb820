package onebit.os.debian;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/** One paragraph of Debian's control format. Field names match in any letter case. */
public final class Stanza {
    private final Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final String text;

    public Stanza(String text) {
        this.text = text.strip();
        for (var field : this.text.split("\\R(?![ \t])", -1)) {
            fields.put(
                    StringUtils.substringBefore(field, ':').strip(),
                    StringUtils.substringAfter(field, ':').strip());
        }
    }

    public static List<Stanza> all(String file) {
        return Arrays.stream(file.replaceAll("(?m)^#.*\\R?", "").split("\\R([ \t]*\\R)+", -1))
                .filter(paragraph -> !paragraph.isBlank())
                .map(Stanza::new)
                .toList();
    }

    /** Empty when the field is not there. */
    public String get(String name) {
        return fields.getOrDefault(name, "");
    }

    public List<String> words(String name) {
        return List.of(StringUtils.split(get(name)));
    }

    /** A field such as Depends: for each item, the names of its alternatives, without versions. */
    public List<List<String>> relations(String name) {
        return Arrays.stream(StringUtils.split(get(name), ','))
                .map(item -> Arrays.stream(StringUtils.split(item, '|'))
                        .map(choice -> choice.strip().replaceFirst("(?s)[\\s(:].*", ""))
                        .toList())
                .toList();
    }

    public String text() {
        return text;
    }
}
