package onebit.os.api;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.BadInput;

/**
 * Who has used what.
 *
 * @param days the number of UTC days to report, including today
 * @param by the columns to group by; the default is all three
 */
@Call("usage")
public record UsageRequest(Optional<Integer> days, Optional<List<Column>> by)
        implements Request<List<UsageRequest.Row>> {
    public static final int USUAL_DAYS = 30;

    /** The number of days of usage that a box keeps. */
    public static final int MOST_DAYS = 400;

    public enum Column {
        DAY,
        KEY,
        MODEL;

        /** The lower-case name is also the value in JSON. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** {@code failed} counts those of the requests that got an error or were broken off. */
    public record Row(
            Optional<String> day,
            Optional<String> key,
            Optional<String> model,
            long requests,
            long failed,
            long inputTokens,
            long outputTokens) {}

    public UsageRequest {
        if (days.filter(count -> count < 1 || count > MOST_DAYS).isPresent()) {
            throw new BadInput(
                    "cannot give the usage of %d days".formatted(days.orElseThrow()),
                    "give a number from 1 to " + MOST_DAYS);
        }
    }

    @Override
    public boolean allowedFromPage() {
        return true;
    }
}
