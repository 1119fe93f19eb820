package onebit.os.channel;

import java.net.URI;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.Validate;

/**
 * A definition's update address, with the login taken out of it.
 *
 * @param login USER:PASSWORD, which an image holds at {@link #LOGIN_PATH} for root alone
 */
public record UpdateAddress(String url, Optional<String> login) {
    public static final String LOGIN_PATH = "/usr/lib/1bit-os/update-login";

    /** The scheme, the login, and the rest. */
    public static final Pattern FORM = Pattern.compile("(https?://)(?:((?:[\\w.~:!$&'()*+,;=-]|%\\p{XDigit}{2})+)@)?"
            + "((?:[\\w.-]+|\\[[\\p{XDigit}:.]+\\])(?::\\d{1,5})?(?:/[\\w.~:/@%+\\[\\]-]*)?)");

    public static UpdateAddress parse(String text) {
        var parts = FORM.matcher(text);
        Validate.isTrue(parts.matches(), "not an update address");
        return new UpdateAddress(
                parts.group(1) + parts.group(3),
                Optional.ofNullable(parts.group(2))
                        .map(login -> URI.create("http://" + login + "@host/").getUserInfo()));
    }
}
