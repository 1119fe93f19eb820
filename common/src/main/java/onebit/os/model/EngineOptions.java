package onebit.os.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;

/**
 * What the owner has chosen for one model. The box works out whatever is left out.
 *
 * @param more arguments for the engine
 * @param memory the bytes that the loaded model takes, in place of the box's estimate
 */
public record EngineOptions(Optional<Integer> context, List<String> more, Optional<Long> memory) {
    public static final EngineOptions DEFAULT = new EngineOptions(Optional.empty(), List.of());

    private static final String CONTEXT = "--ctx-size";
    private static final long MIN_MEMORY = 1L << 20;
    private static final long MAX_MEMORY = 1L << 50;

    private static final Pattern THE_BOXS_OWN = Pattern.compile(
            "(-m|--model|-a|--alias|--host|--port|--api-key|--api-key-file|--api-prefix|-c|--ctx-size)(=.*)?");

    public EngineOptions {
        if (context.orElse(1) < 1) {
            throw new BadInput("--context must be above 0", "give a number of tokens, such as 8192");
        }
        if (memory.filter(bytes -> bytes < MIN_MEMORY || bytes > MAX_MEMORY).isPresent()) {
            throw new BadInput("--memory is not a size that a model can take", "give it with its unit, such as 24G");
        }
        for (var option : more) {
            if (!isAllowed(option)) {
                throw new BadInput(
                        "the engine option '%s' cannot be set".formatted(option),
                        "the box sets the model, its name, the address and the key; give the context with --context, and keep each option on one line");
            }
        }
    }

    public EngineOptions(Optional<Integer> context, List<String> more) {
        this(context, more, Optional.empty());
    }

    /** From the lines of an options file, which someone may have edited. What the box itself sets is left out. */
    public static EngineOptions parse(List<String> lines) {
        var context = Optional.<Integer>empty();
        var more = new ArrayList<String>();
        for (var words = lines.iterator(); words.hasNext(); ) {
            var word = words.next();
            if (isAllowed(word)) {
                more.add(word);
            } else if (word.matches("-[\\w-]+") && words.hasNext()) {
                var value = words.next();
                if (word.matches("-c|--ctx[-_]size")) {
                    context = Optional.of(value)
                            .filter(text -> text.matches("[1-9]\\d{0,8}"))
                            .map(Integer::valueOf);
                }
            }
        }
        return new EngineOptions(context, more);
    }

    /** What {@code given} leaves out stays as it is. */
    public EngineOptions changedBy(EngineOptions given) {
        return new EngineOptions(
                given.context.or(this::context),
                given.more.isEmpty() ? more : given.more,
                given.memory.or(this::memory));
    }

    /** The lines of the options file, with the context that was chosen or worked out. */
    public List<String> lines(long tokens) {
        return Stream.concat(Stream.of(CONTEXT, Long.toString(tokens)), more.stream())
                .toList();
    }

    // llama.cpp reads an underscore in an option as a hyphen.
    private static boolean isAllowed(String option) {
        return !THE_BOXS_OWN.matcher(option.replace('_', '-')).matches() && option.matches("[^\\p{Cntrl}]*");
    }
}
