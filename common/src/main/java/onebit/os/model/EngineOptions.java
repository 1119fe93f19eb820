package onebit.os.model;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.gguf.GgufHeader;

/** How the engine runs one model. */
public record EngineOptions(Optional<Integer> context, List<String> more) {
    public static final EngineOptions DEFAULT = new EngineOptions(Optional.empty(), List.of());

    /** A model's whole trained context can take more memory than its weights. */
    private static final long DEFAULT_CONTEXT = 32_768;

    private static final Pattern THE_BOXS_OWN = Pattern.compile(
            "(-m|--model|-a|--alias|--host|--port|--api-key|--api-key-file|--api-prefix|-c|--ctx-size)(=.*)?");

    public EngineOptions {
        if (context.orElse(1) < 1) {
            throw new BadInput("--context must be above 0", "give a number of tokens, such as 8192");
        }
        for (var option : more) {
            // llama.cpp reads an underscore in an option as a hyphen.
            if (THE_BOXS_OWN.matcher(option.replace('_', '-')).matches() || !option.matches("[^\\p{Cntrl}]*")) {
                throw new BadInput(
                        "the engine option '%s' cannot be set".formatted(option),
                        "the box sets the model, its name, the address and the key; give the context with --context, and keep each option on one line");
            }
        }
    }

    public long contextFor(GgufHeader header) {
        return context.map(Long::valueOf)
                .orElse(
                        header.contextLength() > 0
                                ? Math.min(header.contextLength(), DEFAULT_CONTEXT)
                                : DEFAULT_CONTEXT);
    }

    /** The options file: one argument to a line. */
    public String lines(GgufHeader header) {
        return Stream.concat(Stream.of("--ctx-size", Long.toString(contextFor(header))), more.stream())
                .collect(joining("\n", "", "\n"));
    }
}
