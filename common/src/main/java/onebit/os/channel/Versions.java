package onebit.os.channel;

import java.math.BigInteger;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** Versions in the order that systemd-boot and systemd-sysupdate give them: the UAPI version format. */
public final class Versions {
    public static final Comparator<String> ORDER = Versions::compare;

    private static final Pattern PIECE = Pattern.compile("\\d+|[A-Za-z]+|[~^.-]");

    /** From oldest to newest; "" is the end of a version, "a" any letters and "0" any number. */
    private static final List<String> RANKS = List.of("~", "", "-", "^", ".", "a", "0");

    private Versions() {}

    /** Whether it fits a partition's label and a file's name. */
    public static boolean isValid(String version) {
        return version.matches("[0-9A-Za-z][0-9A-Za-z.~-]{0,23}");
    }

    /** YYYY.WW by the ISO week, whose year is not always the calendar's; then .1, .2 and so on if that is taken. */
    public static String forWeekOf(LocalDate day, Predicate<String> taken) {
        var week = String.format(
                Locale.ROOT, "%d.%02d", day.get(IsoFields.WEEK_BASED_YEAR), day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
        return IntStream.iterate(0, number -> number + 1)
                .mapToObj(number -> number == 0 ? week : week + "." + number)
                .filter(taken.negate())
                .findFirst()
                .orElseThrow();
    }

    private static int compare(String one, String other) {
        var left = PIECE.matcher(one);
        var right = PIECE.matcher(other);
        while (true) {
            var a = left.find() ? left.group() : "";
            var b = right.find() ? right.group() : "";
            int order = Integer.compare(rank(a), rank(b));
            if (order == 0) {
                order = StringUtils.isNumeric(a) ? new BigInteger(a).compareTo(new BigInteger(b)) : a.compareTo(b);
            }
            if (order != 0 || a.isEmpty()) {
                return order;
            }
        }
    }

    private static int rank(String piece) {
        return RANKS.indexOf(piece.replaceFirst("^\\d+", "0").replaceFirst("^[A-Za-z]+", "a"));
    }
}
