package onebit.os.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import onebit.os.api.Message;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.box.Box;
import onebit.os.box.Models;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelSources;
import org.apache.commons.io.function.IOFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "model",
        description = "Add, load, set up, list and remove models.",
        synopsisSubcommandLabel = "COMMAND")
final class ModelCommand {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    static final String SOURCE = "A .gguf file, its web address, or hf:OWNER/REPO:QUANT.";
    static final String SHA256 = "The hash that the model's file must have.";
    static final String CONTEXT = "The context size (default: as much as the model and the box's memory allow).";
    private static final String MEMORY = "What it takes once loaded, such as 24G, in place of the box's estimate.";
    private static final String AUTO = "auto";
    private static final String MORE = "After --, more options for the engine.";

    @Command(description = "Put a model on the box and serve it. If it does not load, the earlier one serves again.")
    int add(
            @Parameters(index = "0", paramLabel = "SOURCE", description = SOURCE) String source,
            @Parameters(index = "1..*", paramLabel = "OPTION", description = MORE) @Nullable List<String> more,
            @Option(names = "--context", paramLabel = "TOKENS", description = CONTEXT) Optional<Integer> context,
            @Option(names = "--memory", paramLabel = "SIZE", description = MEMORY) Optional<String> memory,
            @Option(names = "--name", paramLabel = "NAME", description = "Its name in the API (default: the file's).")
                    Optional<String> name,
            @Option(names = "--sha256", paramLabel = "HEX", description = SHA256) Optional<String> hex,
            @Option(names = "--no-use", description = "Only store it.") boolean onlyStore)
            throws IOException {
        var engineOptions =
                new EngineOptions(context, Objects.requireNonNullElse(more, List.of()), memory.map(Text::parseSize));
        var model = ModelSources.find(source, name, sha256(hex));
        return boxes.asText(box -> {
            new Models(box).add(model, engineOptions, !onlyStore);
            return (onlyStore ? "Stored " : "Serving ") + model.name();
        });
    }

    static Optional<Sha256> sha256(Optional<String> hex) {
        return hex.map(text ->
                Sha256.parse(text).orElseThrow(() -> new BadInput("--sha256 is not a SHA-256", "give 64 hex digits")));
    }

    @Command(description = "Make a stored model, or \"probe\", the default of its kind, and load it.")
    int use(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1..*", paramLabel = "OPTION", description = MORE) @Nullable List<String> more,
            @Option(names = "--context", paramLabel = "TOKENS", description = CONTEXT) Optional<Integer> context)
            throws IOException {
        var given = Optional.of(new EngineOptions(context, Objects.requireNonNullElse(more, List.of())))
                .filter(checked -> !checked.equals(EngineOptions.DEFAULT));
        return boxes.asText(box -> {
            new Models(box).use(name, given);
            return "Serving " + name;
        });
    }

    @Command(description = "Load a model now, and not at its first request.")
    int load(@Parameters(paramLabel = "NAME") String name) throws IOException {
        return ask(new ModelRequest.Load(name));
    }

    @Command(description = "Free a model's memory once its answers have ended. The next request loads it again.")
    int unload(@Parameters(paramLabel = "NAME") String name) throws IOException {
        return ask(new ModelRequest.Unload(name));
    }

    @Command(description = "Load a model and keep it loaded, also after a restart.")
    int pin(@Parameters(paramLabel = "NAME") String name) throws IOException {
        return ask(new ModelRequest.Pin(name));
    }

    @Command(description = "Let a pinned model be unloaded again.")
    int unpin(@Parameters(paramLabel = "NAME") String name) throws IOException {
        return ask(new ModelRequest.Unpin(name));
    }

    @Command(description = "Measure which batch size reads a model's prompts fastest. Meanwhile no model answers.")
    int tune(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--prompt", paramLabel = "TOKENS", description = "The prompt's length (default: 8192).")
                    Optional<Integer> prompt)
            throws IOException {
        return ask(new ModelRequest.Tune(name, prompt));
    }

    @Command(description = "Give a model another name in the API.")
    int alias(
            @Parameters(index = "0", paramLabel = "ALIAS", description = "A name, or a pattern such as 'claude-*'.")
                    String alias,
            @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "The model that answers.")
                    Optional<String> name,
            @Option(names = "--remove", description = "Remove the alias.") boolean remove)
            throws IOException {
        if (remove == name.isPresent()) {
            throw new BadInput("an alias needs either a model or --remove", "run `model alias ALIAS NAME`");
        }
        return ask(new ModelRequest.Alias(alias, name));
    }

    @Command(description = "Change how a model runs. Other settings stay as they are.")
    int set(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(
                            index = "1..*",
                            paramLabel = "OPTION",
                            description = "After --, options that replace the engine's present ones.")
                    @Nullable
                    List<String> more,
            @Option(names = "--context", paramLabel = "TOKENS", description = "The context size, or auto.")
                    Optional<String> context,
            @Option(names = "--memory", paramLabel = "SIZE", description = MEMORY + " Or auto.")
                    Optional<String> memory,
            @Option(names = "--no-options", description = "Drop its options for the engine.") boolean noOptions)
            throws IOException {
        var reset = new ArrayList<ModelRequest.Set.Part>();
        context.filter(AUTO::equals).ifPresent(_ -> reset.add(ModelRequest.Set.Part.CONTEXT));
        memory.filter(AUTO::equals).ifPresent(_ -> reset.add(ModelRequest.Set.Part.MEMORY));
        if (noOptions) {
            reset.add(ModelRequest.Set.Part.ENGINE_OPTIONS);
        }
        var given = new EngineOptions(
                context.filter(text -> !text.equals(AUTO)).map(ModelCommand::tokens),
                Objects.requireNonNullElse(more, List.of()),
                memory.filter(text -> !text.equals(AUTO)).map(Text::parseSize));
        if (reset.isEmpty() && given.equals(EngineOptions.DEFAULT)) {
            throw new BadInput("there is nothing to set", "give --context, --memory, --no-options or options after --");
        }
        return ask(new ModelRequest.Set(name, given, reset));
    }

    private static int tokens(String text) {
        if (!text.matches("\\d{1,9}")) {
            throw new BadInput(
                    "'%s' is not a context size".formatted(text), "give a number of tokens, such as 8192, or auto");
        }
        return Integer.parseInt(text);
    }

    private int ask(ModelRequest<Message> request) throws IOException {
        return boxes.asText(box -> box.call(request).text());
    }

    @Command(description = "List the box's models.")
    int list(
            @Option(names = "--json", description = "Print them as JSON, by host, with their sources and hashes.")
                    boolean json,
            @Option(names = "--hash", description = "Show each file's SHA-256, which the box computes if necessary.")
                    boolean hash)
            throws IOException {
        IOFunction<Box, List<ModelRequest.Stored>> models =
                box -> hash ? new Models(box).listWithHashes() : new Models(box).list();
        return json ? boxes.asJson(models::apply) : boxes.asText(box -> ModelTable.of(models.apply(box), hash));
    }

    @Command(description = "Delete a model. If it is in use, the probe serves instead.")
    int remove(@Parameters(paramLabel = "NAME") String name) throws IOException {
        return boxes.asText(box -> new Models(box).remove(name));
    }
}
