package onebit.os.debian;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** Versions in dpkg's order. */
public final class DebianVersions {
    public static final Comparator<String> ORDER = Comparator.comparing(DebianVersions::epoch, DebianVersions::compare)
            .thenComparing(DebianVersions::upstream, DebianVersions::compare)
            .thenComparing(DebianVersions::revision, DebianVersions::compare);

    private static final Pattern TEXT_THEN_NUMBER = Pattern.compile("(\\D*)(\\d*)");

    private DebianVersions() {}

    public static String epoch(String version) {
        return version.contains(":") ? StringUtils.substringBefore(version, ':') : "0";
    }

    public static String upstream(String version) {
        return StringUtils.substringBeforeLast(version.substring(version.indexOf(':') + 1), "-");
    }

    /** Empty for a package that is native to Debian. */
    public static String revision(String version) {
        return StringUtils.substringAfterLast(version, '-');
    }

    private static int compare(String one, String other) {
        var left = TEXT_THEN_NUMBER.matcher(one).results().toList();
        var right = TEXT_THEN_NUMBER.matcher(other).results().toList();
        int order = 0;
        for (int run = 0; order == 0 && run < Math.max(left.size(), right.size()); run++) {
            // Each list ends with an empty match, which stands for all that follow.
            var a = left.get(Math.min(run, left.size() - 1));
            var b = right.get(Math.min(run, right.size() - 1));
            order = Arrays.compare(weights(a.group(1)), weights(b.group(1)));
            order = order != 0 ? order : new BigInteger("0" + a.group(2)).compareTo(new BigInteger("0" + b.group(2)));
        }
        return order;
    }

    /** The sort weights of a text: a tilde sorts before the end of the text, and letters before other characters. */
    private static int[] weights(String text) {
        return IntStream.concat(
                        text.chars().map(c -> c == '~' ? -1 : Character.isLetter(c) ? c : c + 256), IntStream.of(0))
                .toArray();
    }
}
