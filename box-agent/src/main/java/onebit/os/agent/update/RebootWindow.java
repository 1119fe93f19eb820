package onebit.os.agent.update;

import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.util.regex.Pattern;

/** A span of each day, in minutes from midnight. It may go past midnight, and is empty when its ends are the same. */
record RebootWindow(int from, int to, ZoneId zone) {
    private static final Pattern SPAN = Pattern.compile("(\\d\\d)(\\d\\d)-(\\d\\d)(\\d\\d)");

    /** Anything but a span, such as "never", is empty. */
    static RebootWindow parse(String text, ZoneId zone) {
        var span = SPAN.matcher(text.replaceAll("[:\\s]", ""));
        return span.matches()
                ? new RebootWindow(minutes(span.group(1), span.group(2)), minutes(span.group(3), span.group(4)), zone)
                : new RebootWindow(0, 0, zone);
    }

    boolean contains(Instant instant) {
        int now = instant.atZone(zone).get(ChronoField.MINUTE_OF_DAY);
        return from <= to ? now >= from && now < to : now >= from || now < to;
    }

    private static int minutes(String hours, String minutes) {
        return 60 * Integer.parseInt(hours) + Integer.parseInt(minutes);
    }
}
