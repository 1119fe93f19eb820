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
    public static final ModelRole NONE = new ModelRole(false, Optional.empty(), List.of());

    public boolean isPinned() {
        return pinned.orElse(false);
    }
}
