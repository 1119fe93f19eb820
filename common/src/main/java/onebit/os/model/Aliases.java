package onebit.os.model;

import java.util.List;
import onebit.os.base.BadInput;
import org.apache.commons.lang3.StringUtils;

/** The rules for a model's other names. In an alias, a star stands for any text. */
public final class Aliases {
    private static final int MOST = 64;

    private Aliases() {}

    public static void require(String alias) {
        if (!alias.matches("(?!probe$)[A-Za-z0-9*][\\w.:/@+*-]{0,127}")) {
            throw new BadInput(
                    "'%s' is invalid as an alias"
                            .formatted(StringUtils.abbreviate(alias.replaceAll("\\p{Cc}", "?"), 70)),
                    "give up to 128 letters, digits and ._-:/@+ with * for any text, but not \"probe\"");
        }
    }

    /** Checks all the aliases of one model. */
    public static List<String> require(List<String> aliases) {
        aliases.forEach(Aliases::require);
        if (aliases.size() > MOST) {
            throw new BadInput("a model can have %d aliases".formatted(MOST), "use a pattern, such as claude-*");
        }
        return List.copyOf(aliases);
    }
}
