package onebit.os.base;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Wording that messages share. */
public final class Text {
    private Text() {}

    public static String size(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int unit = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(Locale.ROOT, "%.1f %ciB", bytes / (double) (1L << (10 * unit)), "KMGTPE".charAt(unit - 1));
    }

    /** A size as people write it, such as 500M or 1.5 GiB. The units are binary. */
    public static long parseSize(String text) {
        var size = Pattern.compile("(\\d{1,15}(?:\\.\\d+)?) ?(?:([KMGT])I?)?B?")
                .matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!size.matches()) {
            throw new BadInput("'%s' is not a size".formatted(text), "write one such as 500M or 20G");
        }
        return (long) (Double.parseDouble(size.group(1))
                * (1L << (10 * (size.group(2) == null ? 0 : "KMGT".indexOf(size.group(2)) + 1))));
    }

    public static String count(int count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    public static String seconds(Duration duration) {
        return String.format(Locale.ROOT, "%.1f s", duration.toMillis() / 1000.0);
    }

    /** The end of a tool's output, indented to stand under a message. */
    public static String tail(String output, int count) {
        var lines = output.lines().filter(line -> !line.isBlank()).toList();
        return quote(lines.subList(Math.max(0, lines.size() - count), lines.size()));
    }

    public static String quote(List<String> lines) {
        return lines.stream().map(line -> "\n    " + line).collect(joining());
    }

    /** The candidate that the word is most likely a typo of. */
    public static Optional<String> nearest(String word, Collection<String> candidates) {
        var lowerCase = word.toLowerCase(Locale.ROOT);
        var distance = new LevenshteinDistance(Math.max(2, word.length() / 4));
        return candidates.stream()
                .filter(candidate -> distance.apply(lowerCase, candidate) >= 0)
                .min(Comparator.comparing(candidate -> distance.apply(lowerCase, candidate)));
    }

    /** Quotes any text as one word for a POSIX shell. */
    public static String shellWord(String text) {
        return text.matches("[\\w@%+:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }

    public static String shellWords(List<String> words) {
        return words.stream().map(Text::shellWord).collect(joining(" "));
    }

    /** Rows as indented lines, with their cells lined up. */
    public static String columns(Stream<List<String>> table) {
        var rows = table.toList();
        var widths = new HashMap<Integer, Integer>();
        rows.forEach(row -> IntStream.range(0, row.size())
                .forEach(column -> widths.merge(column, row.get(column).length(), Math::max)));
        return rows.stream()
                .map(row -> IntStream.range(0, row.size())
                                .mapToObj(column ->
                                        "  " + StringUtils.rightPad(row.get(column), widths.getOrDefault(column, 0)))
                                .collect(joining())
                                .stripTrailing()
                        + "\n")
                .collect(joining());
    }
}
