package onebit.os.box;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.settings.ModelEntry;
import onebit.os.settings.SettingDifference;
import org.apache.commons.io.function.IOConsumer;

/** box.toml's models on a running box: it gains those that it lacks, and serves the first. None is removed. */
public final class ConfigModels {
    private static final String CONTEXT = "--ctx-size";

    private ConfigModels() {}

    /**
     * One thing to do.
     *
     * @param shown as a line of what would change */
    public record Step(SettingDifference shown, IOConsumer<Models> action) {}

    /** Reads the header of each model that the box may lack, so that a wrong source is refused before any change. */
    public static List<Step> plan(Box box, List<ModelEntry> entries) throws IOException {
        var stored = new HashMap<String, ModelRequest.Stored>();
        if (!entries.isEmpty()) {
            whole(new Models(box).list()).forEach(model -> stored.put(model.name(), model));
        }
        var names = new ArrayList<String>();
        var steps = new ArrayList<Step>();
        for (var entry : entries) {
            var found = entry.name().filter(stored::containsKey).isPresent() ? null : entry.find();
            var name = found == null ? entry.name().orElseThrow() : found.name();
            if (names.contains(name)) {
                throw entry.clash(name);
            }
            boolean serve = names.isEmpty();
            names.add(name);
            var have = stored.get(name);
            if (have == null) {
                steps.add(add(requireNonNull(found), entry, serve));
                continue;
            }
            requireSame(box, entry, have);
            var options = newOptions(entry, have);
            if (options.isPresent() || (serve && !have.state().equals(ModelRequest.Stored.IN_USE))) {
                steps.add(use(name, options, names.getFirst()));
            }
        }
        return steps;
    }

    /** The one in use first. One that the box has no source for is looked for beside the box.toml. */
    public static List<ModelEntry> entriesOf(Box box) throws IOException {
        return whole(new Models(box).listWithHashes())
                .sorted(Comparator.comparing(model -> !model.state().equals(ModelRequest.Stored.IN_USE)))
                .map(model -> new ModelEntry(
                        model.source().orElseGet(() -> model.files().getFirst().name()),
                        Optional.of(model.name()),
                        hashes(model),
                        Optional.of(optionsOf(model)),
                        box.host()))
                .toList();
    }

    private static Stream<ModelRequest.Stored> whole(List<ModelRequest.Stored> models) {
        return models.stream()
                .filter(model -> !model.state().equals(ModelRequest.Stored.INCOMPLETE)
                        && !model.files().isEmpty());
    }

    private static Step add(Model model, ModelEntry entry, boolean serve) {
        var text = "%s (%s%s)".formatted(model.name(), Text.size(model.size()), serve ? ", to be served" : "");
        return new Step(
                new SettingDifference("models", "", text),
                models -> models.add(model, entry.options().orElse(EngineOptions.DEFAULT), serve));
    }

    private static Step use(String name, Optional<EngineOptions> options, String served) {
        boolean serve = name.equals(served);
        var after = Stream.concat(
                Stream.of("served").filter(_ -> serve),
                options.stream()
                        .map(own -> (own.context()
                                                .map(tokens -> "context " + tokens + " ")
                                                .orElse("")
                                        + Text.shellWords(own.more()))
                                .strip()));
        return new Step(new SettingDifference("models", name, after.collect(joining(", "))), models -> {
            // The box stores options only once the model has loaded with them.
            models.use(name, options);
            if (!serve) {
                models.use(served, Optional.empty());
            }
        });
    }

    private static void requireSame(Box box, ModelEntry entry, ModelRequest.Stored have) throws IOException {
        if (!entry.sha256().isEmpty()
                && !entry.sha256().equals(hashes(have))
                && !entry.sha256().equals(hashes(box.call(new ModelRequest.Hash(have.name()))))) {
            throw new BadInput(
                            "the box has another model that is called " + have.name(),
                            "remove that one with `model remove`, or give this one another name")
                    .at(entry.where());
        }
    }

    /** Empty when the stored ones stay. What the entry leaves out stays too. */
    private static Optional<EngineOptions> newOptions(ModelEntry entry, ModelRequest.Stored have) {
        return entry.options().flatMap(given -> {
            var old = optionsOf(have);
            var merged = new EngineOptions(
                    given.context().or(old::context), given.more().isEmpty() ? old.more() : given.more());
            return Optional.of(merged).filter(_ -> !merged.equals(old));
        });
    }

    private static EngineOptions optionsOf(ModelRequest.Stored model) {
        var words = new ArrayList<>(model.options());
        int flag = words.indexOf(CONTEXT);
        if (flag < 0 || flag + 1 == words.size() || !words.get(flag + 1).matches("\\d{1,9}")) {
            return new EngineOptions(Optional.empty(), words);
        }
        int context = Integer.parseInt(words.get(flag + 1));
        words.subList(flag, flag + 2).clear();
        return new EngineOptions(Optional.of(context), words);
    }

    private static List<Sha256> hashes(ModelRequest.Stored model) {
        return model.files().stream()
                .flatMap(file -> file.sha256().stream())
                .map(Sha256::new)
                .toList();
    }
}
