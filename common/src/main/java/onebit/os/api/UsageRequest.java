package onebit.os.api;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.BadInput;

/**
 * Who has used what.
 *
 * @param days how many days back, with today; days are UTC's
 * @param by what tells the rows apart, which by default is all three
 */
@Call("usage")
public record UsageRequest(Optional<Integer> days, Optional<List<Column>> by)
        implements Request<List<UsageRequest.Row>> {
    public static final int USUAL_DAYS = 30;

    /** A box keeps so many. */
    public static final int MOST_DAYS = 400;

    public enum Column {
        DAY,
        KEY,
        MODEL;

        /** Also on the wire. */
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
