package onebit.os.api;

import java.util.List;
import java.util.Optional;

/**
 * Where a box's versions come from, and what has become of them.
 *
 * @param channelRead when the channel was last read with a good signature, in ISO 8601 by the box's clock
 * @param pending the version that is installed, and waits for a restart
 * @param boot an id that changes with each restart
 * @param postponed a version whose trial failed for an external reason, and which will be fetched again
 * @param schedule in words, for a box that is held or follows its channel late
 * @param changes what the pending version brings, in one line
 */
public record UpdateStatus(
        Source source,
        String channel,
        Optional<String> channelRead,
        String running,
        String boot,
        Optional<String> pending,
        boolean onTrial,
        List<Refused> refused,
        Optional<Refused> postponed,
        List<String> problems,
        Optional<String> schedule,
        Optional<String> changes) {
    public enum Source {
        /** The image has no release key. */
        OFF,
        /** The image has no update address. */
        PUSH,
        CHANNEL
    }

    public record Refused(String version, String reason) {
        public String inWords() {
            return "version %s was rolled back: %s".formatted(version, reason);
        }
    }

    /** The value of `updates` in `status --json`. */
    public String sourceInWords() {
        return switch (source) {
            case OFF -> "off: this image was built with no release key";
            case PUSH -> "only when pushed: this image was built with no update address";
            case CHANNEL -> "from the %s channel".formatted(channel);
        };
    }
}
