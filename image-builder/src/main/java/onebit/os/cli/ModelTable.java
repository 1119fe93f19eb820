package onebit.os.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import onebit.os.api.ModelRequest;
import onebit.os.base.Text;
import onebit.os.model.ModelSetup;

/** What `model list` prints. */
final class ModelTable {
    private static final List<String> HEADINGS =
            List.of("NAME", "SIZE", "STATE", "KIND", "CONTEXT", "MEMORY", "ALIASES", "OPTIONS");
    private static final String UNKNOWN = "-";

    private ModelTable() {}

    static String of(List<ModelRequest.Stored> models, boolean withHashes) {
        if (models.isEmpty()) {
            return "The box has no model, and serves the probe.";
        }
        var table =
                Text.columns(Stream.concat(Stream.of(HEADINGS), models.stream().map(ModelTable::row)));
        var hashes = models.stream()
                .flatMap(model -> model.files().stream()
                        .flatMap(file ->
                                file.sha256().map(hex -> List.of(hex, model.name() + "/" + file.name())).stream()));
        return withHashes ? table + "\n" + Text.columns(hashes) : table;
    }

    private static List<String> row(ModelRequest.Stored model) {
        var serving = model.serving();
        var setup = serving.flatMap(ModelRequest.Serving::setup);
        return List.of(
                model.name(),
                Text.size(model.size()),
                serving.map(ModelTable::state).orElse(model.state()),
                setup.map(ModelTable::kind).orElse(UNKNOWN),
                setup.map(it -> Long.toString(it.context())).orElse(UNKNOWN),
                setup.map(it -> Text.size(it.memory())).orElse(UNKNOWN),
                serving.map(it -> String.join(" ", it.aliases())).orElse(""),
                Text.shellWords(serving.map(it -> it.chosen().more()).orElse(model.options())));
    }

    private static String state(ModelRequest.Serving serving) {
        var words = new ArrayList<>(List.of(serving.state()));
        if (serving.byDefault()) {
            words.addFirst("in use");
        }
        if (serving.pinned()) {
            words.add("pinned");
        }
        return String.join(", ", words);
    }

    private static String kind(ModelSetup setup) {
        return setup.kind().name().toLowerCase(Locale.ROOT)
                + (setup.sees() ? ", pictures" : "")
                + (setup.drafts() ? ", drafts" : "");
    }
}
