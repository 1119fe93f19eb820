package onebit.os.agent.gateway;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.text.similarity.DamerauLevenshteinDistance;

/** Tells a typo of one of the box's model names from a foreign name, such as gpt-4o, that a client has built in. */
final class NearMiss {
    /** Shorter names are all close to each other. */
    private static final int SHORTEST = 4;

    private static final Pattern DECORATION = Pattern.compile("^.*/|:.*$|\\.gguf$|[^a-z0-9]");

    private NearMiss() {}

    /** The name that was most likely meant. */
    static Optional<String> of(String asked, Collection<String> names) {
        var word = bare(asked);
        return names.stream()
                .filter(name -> slips(word, bare(name)) >= 0)
                .min(Comparator.comparingInt(name -> slips(word, bare(name))));
    }

    /** Without case and punctuation, and without what other servers put around a name: OWNER/NAME.gguf:TAG. */
    private static String bare(String name) {
        return DECORATION.matcher(name.toLowerCase(Locale.ROOT)).replaceAll("");
    }

    /** The edit distance, or negative if too far. One letter in four may be wrong, missing, extra or out of order. */
    private static int slips(String word, String name) {
        if (word.length() >= SHORTEST && name.startsWith(word)) {
            return name.length() - word.length();
        }
        int allowed = Math.min(word.length(), name.length()) / SHORTEST;
        return new DamerauLevenshteinDistance(allowed).apply(word, name);
    }
}
