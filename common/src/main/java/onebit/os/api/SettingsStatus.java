package onebit.os.api;

import java.util.List;
import java.util.Optional;

/**
 * What `status` says of the settings.
 *
 * @param hostname the stored one, or the image's
 * @param scheme http or https, of port 8000
 */
public record SettingsStatus(String hostname, String scheme, Optional<Unconfirmed> unconfirmed, List<String> problems) {
    /** A change that the box undoes unless a fresh login confirms it. {@code keys} are box.toml's. */
    public record Unconfirmed(List<String> keys, long secondsLeft) {}
}
