package onebit.os.agent.boot;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A version that used up its boot tries for a reason outside the image. The next update fetches it again.
 *
 * @param times how often that has happened to it
 */
public record Postponement(String version, int times, String reason) {
    static Optional<Postponement> parse(String line) {
        return Pattern.compile("(\\S+) (\\d{1,9}) (.+)")
                .matcher(line)
                .results()
                .findFirst()
                .map(words -> new Postponement(words.group(1), Integer.parseInt(words.group(2)), words.group(3)));
    }

    String line() {
        return "%s %d %s".formatted(version, times, reason);
    }
}
