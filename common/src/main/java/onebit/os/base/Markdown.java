package onebit.os.base;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Writes Markdown, with escaping so that text from other people is not read as markup. */
public final class Markdown {
    private Markdown() {}

    /** The cells are Markdown already. */
    public static String table(List<String> header, Stream<List<String>> rows) {
        return row(header) + "|" + "---|".repeat(header.size()) + "\n"
                + rows.map(Markdown::row).collect(joining());
    }

    public static String plain(String text) {
        return StringUtils.normalizeSpace(text).replaceAll("[\\\\`*|<\\[]|(?<!\\w)_|_(?!\\w)", "\\\\$0");
    }

    /** Formats text as a code span, in which sites such as GitHub do not act on "fixes #1" or "@name". */
    public static String code(String text) {
        return text.isEmpty() ? "-" : "`" + text.replace('`', '\'').replaceAll("\\p{Cntrl}", " ") + "`";
    }

    /** At most {@code limit} items, and how many more there are. */
    public static String list(List<String> items, int limit) {
        return items.stream().limit(limit).map("- %s\n"::formatted).collect(joining())
                + (items.size() > limit ? "- and %d more\n".formatted(items.size() - limit) : "");
    }

    // A bar ends a cell even within code.
    private static String row(List<String> cells) {
        return cells.stream()
                .map(cell -> cell.replaceAll("(?<!\\\\)\\|", "\\\\|"))
                .collect(joining(" | ", "| ", " |\n"));
    }
}
