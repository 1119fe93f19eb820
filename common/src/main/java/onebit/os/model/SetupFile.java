package onebit.os.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;

/**
 * The file "setup" in a model's folder, where older versions do not look. Each line is a key, a space and a value, so
 * that the serve script reads it with no Java, and the gateway with no JSON library.
 *
 * @param options the lines of the options file that it goes with. An older version may have changed that file since.
 * @param arguments what the engine gets in place of those lines, as long as they are the same
 * @param automaticContexts the context in the options file is the box's own choice if it is one of these. There are two
 *     when it has changed, since the two files are not replaced at once.
 * @param ownMemory the memory size that the owner set, which overrides the estimate
 * @param tunedBatch the micro-batch size that `model tune` has kept
 * @param madeFor identifies the inputs of this setup. When they change, the agent computes it again.
 */
public record SetupFile(
        ModelSetup setup,
        List<String> options,
        List<String> arguments,
        List<Long> automaticContexts,
        Optional<Long> ownMemory,
        Optional<Integer> tunedBatch,
        String madeFor) {
    public static final String NAME = "setup";
    /** An empty marker file that makes the boot start the agent, since `flash` does not know the box's memory. */
    public static final String PROVISIONAL = "setup-is-provisional";

    /** Empty when the folder has none, or a damaged one. */
    public static Optional<SetupFile> read(Path folder) throws IOException {
        try {
            return Optional.of(parse(new String(Files.readAllBytes(folder.resolve(NAME)), UTF_8)));
        } catch (NoSuchFileException | NoSuchElementException | IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    /**
     * Also counts this earlier automatic context as automatic, since the options file holds it until it is replaced.
     */
    public SetupFile after(long automaticContext) {
        var contexts = new ArrayList<>(automaticContexts);
        if (!contexts.contains(automaticContext)) {
            contexts.add(automaticContext);
        }
        return new SetupFile(setup, options, arguments, contexts, ownMemory, tunedBatch, madeFor);
    }

    /** Returns a copy for an options file with equivalent but different lines, as after an edit by hand. */
    public SetupFile goingWith(List<String> lines) {
        return new SetupFile(setup, lines, arguments, automaticContexts, ownMemory, tunedBatch, madeFor);
    }

    /** Returns a copy in which the engine gets only the options file's lines as arguments. */
    public SetupFile withOptionsAlone() {
        var plain = new ModelSetup(setup.kind(), false, false, setup.context(), setup.memory());
        return new SetupFile(plain, options, options, automaticContexts, ownMemory, Optional.empty(), madeFor);
    }

    public String text() {
        var text = new StringBuilder();
        add(text, "kind", setup.kind().name().toLowerCase(Locale.ROOT));
        add(text, "sees", setup.sees());
        add(text, "drafts", setup.drafts());
        add(text, "context", setup.context());
        add(text, "memory", setup.memory());
        options.forEach(option -> add(text, "option", option));
        arguments.forEach(argument -> add(text, "argument", argument));
        automaticContexts.forEach(tokens -> add(text, "automatic-context", tokens));
        ownMemory.ifPresent(bytes -> add(text, "own-memory", bytes));
        tunedBatch.ifPresent(tokens -> add(text, "tuned-batch", tokens));
        add(text, "made-for", madeFor);
        return text.toString();
    }

    private static void add(StringBuilder text, String key, Object value) {
        text.append(key).append(' ').append(value).append('\n');
    }

    // No lambdas, since the gateway reads this while a boot waits for it. A newer version's keys are ignored.
    private static SetupFile parse(String text) {
        var values = new HashMap<String, String>();
        var options = new ArrayList<String>();
        var arguments = new ArrayList<String>();
        var contexts = new ArrayList<Long>();
        for (var line : text.split("\n", -1)) {
            int space = line.indexOf(' ');
            var key = line.substring(0, Math.max(0, space));
            var value = line.substring(space + 1);
            switch (key) {
                case "option" -> options.add(value);
                case "argument" -> arguments.add(value);
                case "automatic-context" -> contexts.add(Long.valueOf(value));
                default -> values.put(key, value);
            }
        }
        var memory = values.get("own-memory");
        var batch = values.get("tuned-batch");
        return new SetupFile(
                new ModelSetup(
                        ModelKind.valueOf(required(values, "kind").toUpperCase(Locale.ROOT)),
                        Boolean.parseBoolean(required(values, "sees")),
                        Boolean.parseBoolean(required(values, "drafts")),
                        Long.parseLong(required(values, "context")),
                        Long.parseLong(required(values, "memory"))),
                List.copyOf(options),
                List.copyOf(arguments),
                List.copyOf(contexts),
                memory == null ? Optional.empty() : Optional.of(Long.valueOf(memory)),
                batch == null ? Optional.empty() : Optional.of(Integer.valueOf(batch)),
                required(values, "made-for"));
    }

    private static String required(Map<String, String> values, String key) {
        return Optional.ofNullable(values.get(key)).orElseThrow();
    }
}
