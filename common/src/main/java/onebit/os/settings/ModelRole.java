package onebit.os.settings;

import java.util.List;
import java.util.Optional;

/**
 * What box.toml says of how a model is served. What it leaves out stays as the box has it.
 *
 * @param byDefault whether it is to be the default of its kind
 * @param aliases those that it gains
 */
public record ModelRole(boolean byDefault, Optional<Boolean> pinned, List<String> aliases) {
    /** Files in a model's folder, so that they go wherever the model goes. */
    public static final String PINNED = "pinned";

    public static final String ALIASES = "aliases";

    public boolean isPinned() {
        return pinned.orElse(false);
    }
}
