package onebit.os.model;

import java.util.List;
import java.util.Optional;

/** Looks things up in the arguments that the owner gives the engine. */
record EngineFlags(List<String> words) {
    static final String[] MICRO_BATCH = {"--ubatch-size", "-ub"};
    static final String[] BATCH = {"--batch-size", "-b"};
    static final String[] SLOTS = {"--parallel", "-np"};

    boolean has(String... spellings) {
        return last(spellings) >= 0;
    }

    /** If an option is repeated, the engine uses the last value. */
    Optional<String> value(String... spellings) {
        int at = last(spellings);
        return at >= 0 && at + 1 < words.size() ? Optional.of(words.get(at + 1)) : Optional.empty();
    }

    /** Empty unless it is above 0. */
    Optional<Integer> number(String... spellings) {
        return value(spellings).filter(text -> text.matches("[1-9]\\d{0,8}")).map(Integer::valueOf);
    }

    // llama.cpp reads an underscore in an option as a hyphen.
    private int last(String... spellings) {
        int at = words.size() - 1;
        while (at >= 0 && !List.of(spellings).contains(words.get(at).replace('_', '-'))) {
            at--;
        }
        return at;
    }
}
