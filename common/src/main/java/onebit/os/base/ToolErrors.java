package onebit.os.base;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Recognises failures in what other people's programs print. Our own failures carry their {@link Cause}. */
public final class ToolErrors {
    /** A compiler's message, whose first group is the file and line. */
    public static final Pattern AT_SOURCE_LINE =
            Pattern.compile("(?<![^\\s:])([^\\s:]++:\\d+)(:\\d+)?: (fatal )?error[: ]");

    /** Network errors count only in the last lines. The program recovered from any earlier one. */
    private static final int LAST_LINES = 20;

    /** The first that matches counts. */
    private static final List<Sign> SIGNS = List.of(
            new Sign(Cause.DISK_FULL, "No space left on device|Disk quota exceeded"),
            new Sign(Cause.KILLED, "Killed signal terminated program"),
            new Sign(Cause.COMPILE_ERROR, AT_SOURCE_LINE.pattern() + "|undefined reference to |\\.java:\\[\\d+,\\d+] "),
            new Sign(
                    Cause.NETWORK,
                    "(?i)connection (refused|reset|timed out)|could not resolve|failed to connect"
                            + "|network is unreachable|temporary failure in name|HTTP (error )?(429|5\\d\\d)"));

    private record Sign(Cause cause, Pattern pattern) {
        Sign(Cause cause, String regex) {
            this(cause, Pattern.compile(regex));
        }
    }

    /** {@code line} counts from 0. */
    public record Found(Cause cause, int line) {}

    private ToolErrors() {}

    public static Optional<Found> in(List<String> log) {
        for (var sign : SIGNS) {
            int from = sign.cause() == Cause.NETWORK ? Math.max(0, log.size() - LAST_LINES) : 0;
            for (int line = from; line < log.size(); line++) {
                if (sign.pattern().matcher(log.get(line)).find()) {
                    return Optional.of(new Found(sign.cause(), line));
                }
            }
        }
        return Optional.empty();
    }
}
