package onebit.os.api;

import java.net.URI;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;

/**
 * One file of a model.
 *
 * @param name its name on the box
 * @param address a web address, or a file: on the box itself; empty for a file that is uploaded
 */
public record ModelFile(String name, long size, Optional<String> sha256, Optional<URI> address) {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]{0,249}\\.(gguf|projector|mtp)");
    /** Far above any disk, and low enough that the sum of a model's parts cannot overflow. */
    private static final long MAX_SIZE = 1L << 50;

    public ModelFile {
        if (!isName(name)) {
            throw new BadInput(
                    "a model's file has an invalid name", "use letters, digits and ._- and end it with .gguf");
        }
        if (size < 0 || size > MAX_SIZE) {
            throw new BadInput("the size of %s is invalid".formatted(name), "give its number of bytes");
        }
        if (!sha256.stream().allMatch(Sha256.FORM.asMatchPredicate())) {
            throw new BadInput("the SHA-256 of %s is invalid".formatted(name), "give 64 lower-case hex digits");
        }
        if (!address.stream().allMatch(given -> given.toString().matches("(?i:https?://)[^/?#].*|file:///[^?#]+"))) {
            throw new BadInput(
                    "the address of %s is invalid".formatted(name), "give one that starts with https:// or file:///");
        }
    }

    public static boolean isName(String name) {
        return NAME.matcher(name).matches();
    }

    public boolean comesFromWeb() {
        return address.filter(given -> !"file".equals(given.getScheme())).isPresent();
    }

    /** Without the address, which may hold a secret. */
    @Override
    public String toString() {
        return name;
    }
}
