package onebit.os.settings;

import java.util.List;
import java.util.Optional;

/**
 * What box.toml says of how a model is served. What it leaves out stays as the box has it.
 *
 * @param byDefault whether it is to be the default of its kind
 * @param aliases the aliases to add
 */
public record ModelRole(boolean byDefault, Optional<Boolean> pinned, List<String> aliases) {
    /** The names of files in a model's folder. They are kept there so that they move with the model. */
    public static final String PINNED = "pinned";

    public static final String ALIASES = "aliases";

    public boolean isPinned() {
        return pinned.orElse(false);
    }
}
