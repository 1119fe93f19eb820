package onebit.os.cli;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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

@Command(name = "model", description = "Add, choose, list and remove models.", synopsisSubcommandLabel = "COMMAND")
final class ModelCommand {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    static final String SOURCE = "A .gguf file, its web address, or hf:OWNER/REPO:QUANT.";
    static final String SHA256 = "The hash that the model's file must have.";
    static final String CONTEXT = "The context size (default: the model's, up to 32768).";
    private static final String MORE = "After --, more options for the engine.";

    @Command(description = "Put a model on the box and serve it. If it does not load, the earlier one serves again.")
    int add(
            @Parameters(index = "0", paramLabel = "SOURCE", description = SOURCE) String source,
            @Parameters(index = "1..*", paramLabel = "OPTION", description = MORE) @Nullable List<String> more,
            @Option(names = "--context", paramLabel = "TOKENS", description = CONTEXT) Optional<Integer> context,
            @Option(names = "--name", paramLabel = "NAME", description = "Its name in the API (default: the file's).")
                    Optional<String> name,
            @Option(names = "--sha256", paramLabel = "HEX", description = SHA256) Optional<String> hex,
            @Option(names = "--no-use", description = "Only store it.") boolean onlyStore)
            throws IOException {
        var engineOptions = new EngineOptions(context, Objects.requireNonNullElse(more, List.of()));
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

    @Command(description = "Serve a stored model, or \"probe\". Options given here replace its stored ones.")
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

    @Command(description = "List the box's models.")
    int list(
            @Option(names = "--json", description = "Print them as JSON, by host, with their sources and hashes.")
                    boolean json,
            @Option(names = "--hash", description = "Show each file's SHA-256, which the box works out if it must.")
                    boolean hash)
            throws IOException {
        IOFunction<Box, List<ModelRequest.Stored>> models =
                box -> hash ? new Models(box).listWithHashes() : new Models(box).list();
        return json ? boxes.asJson(models::apply) : boxes.asText(box -> table(models.apply(box), hash));
    }

    private static String table(List<ModelRequest.Stored> models, boolean withHashes) {
        if (models.isEmpty()) {
            return "The box has no model, and serves the probe.";
        }
        var table = Text.columns(models.stream()
                .map(model -> List.of(
                        model.name(), Text.size(model.size()), model.state(), Text.shellWords(model.options()))));
        var hashes = models.stream()
                .flatMap(model -> model.files().stream()
                        .flatMap(file ->
                                file.sha256().map(hex -> List.of(hex, model.name() + "/" + file.name())).stream()));
        return withHashes ? table + "\n" + Text.columns(hashes) : table;
    }

    @Command(description = "Delete a model. If it is in use, the probe serves instead.")
    int remove(@Parameters(paramLabel = "NAME") String name) throws IOException {
        return boxes.asText(box -> {
            new Models(box).remove(name);
            return "Removed " + name;
        });
    }
}
