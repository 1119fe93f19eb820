package onebit.os.box;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.settings.ModelEntry;
import onebit.os.settings.ModelRole;
import onebit.os.settings.SettingDifference;
import org.apache.commons.io.function.IOConsumer;

/** Applies box.toml's models to a running box: adds the missing ones, and serves the first. None is removed. */
public final class ConfigModels {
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
        var pins = new ArrayList<Step>();
        for (var entry : entries) {
            var found = entry.name().filter(stored::containsKey).isPresent() ? null : entry.find();
            var name = found == null ? entry.name().orElseThrow() : found.name();
            if (names.contains(name)) {
                throw entry.clash(name);
            }
            boolean serve = names.isEmpty() || entry.role().byDefault();
            names.add(name);
            var have = stored.get(name);
            var serving = Optional.ofNullable(have).map(ConfigModels::servingOf);
            if (have == null) {
                steps.add(add(requireNonNull(found), entry, serve));
            } else {
                requireSame(box, entry, have);
                var options = newOptions(entry, have);
                if (options.isPresent() || (serve && !servingOf(have).byDefault())) {
                    steps.add(change(name, options, serve));
                }
            }
            for (var alias : entry.role().aliases()) {
                if (serving.stream().noneMatch(how -> how.aliases().contains(alias))) {
                    steps.add(call(name, "alias " + alias, new ModelRequest.Alias(alias, Optional.of(name))));
                }
            }
            // Unpinning comes first, to free memory before anything loads. Pinning comes last.
            boolean isPinned = serving.filter(ModelRequest.Serving::pinned).isPresent();
            if (isPinned && !entry.role().pinned().orElse(true)) {
                steps.addFirst(call(name, "unpinned", new ModelRequest.Unpin(name)));
            } else if (!isPinned && entry.role().isPinned()) {
                pins.add(call(name, "pinned", new ModelRequest.Pin(name)));
            }
        }
        steps.addAll(pins);
        return steps;
    }

    /**
     * The box's models as entries, with the one in use first. A model with no recorded source gets its file name, which
     * is resolved beside the box.toml.
     */
    public static List<ModelEntry> entriesOf(Box box) throws IOException {
        return whole(new Models(box).listWithHashes())
                .sorted(Comparator.comparing((ModelRequest.Stored model) -> !isInUse(model))
                        .thenComparing(model -> !servingOf(model).byDefault()))
                .map(model -> new ModelEntry(
                        model.source().orElseGet(() -> model.files().getFirst().name()),
                        Optional.of(model.name()),
                        hashes(model),
                        Optional.of(servingOf(model).chosen()),
                        new ModelRole(
                                servingOf(model).byDefault() && !isInUse(model),
                                Optional.of(true).filter(_ -> servingOf(model).pinned()),
                                servingOf(model).aliases()),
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

    private static Step change(String name, Optional<EngineOptions> options, boolean serve) {
        var after = new ArrayList<String>();
        if (serve) {
            after.add("served");
        }
        options.ifPresent(own -> after.add(
                (own.context().map(tokens -> "context " + tokens + " ").orElse("")
                                + own.memory()
                                        .map(bytes -> "memory " + Text.size(bytes) + " ")
                                        .orElse("")
                                + Text.shellWords(own.more()))
                        .strip()));
        return call(
                name,
                String.join(", ", after),
                serve
                        ? new ModelRequest.Use(name, options)
                        : new ModelRequest.Set(name, options.orElseThrow(), List.of()));
    }

    private static Step call(String name, String after, ModelRequest<?> request) {
        return new Step(
                new SettingDifference("models", name, after),
                models -> models.box().call(request));
    }

    private static void requireSame(Box box, ModelEntry entry, ModelRequest.Stored have) throws IOException {
        if (!entry.sha256().isEmpty()
                && !isPinnedTo(entry, have)
                && !isPinnedTo(entry, box.call(new ModelRequest.Hash(have.name())))) {
            throw new BadInput(
                            "the box has another model that is called " + have.name(),
                            "remove that one with `model remove`, or give this one another name")
                    .at(entry.where());
        }
    }

    /** The stored options merged with the entry's, or empty if nothing changes. */
    private static Optional<EngineOptions> newOptions(ModelEntry entry, ModelRequest.Stored have) {
        var old = servingOf(have).chosen();
        return entry.options().map(old::changedBy).filter(merged -> !merged.equals(old));
    }

    private static boolean isInUse(ModelRequest.Stored model) {
        return model.state().equals(ModelRequest.Stored.IN_USE);
    }

    /** A box that serves only one model at a time does not report this, so it is derived from the other fields. */
    private static ModelRequest.Serving servingOf(ModelRequest.Stored model) {
        return model.serving()
                .orElseGet(() -> new ModelRequest.Serving(
                        "", isInUse(model), false, List.of(), Optional.empty(), EngineOptions.parse(model.options())));
    }

    /** A companion may be missing on either side, since older versions did not fetch companions. */
    private static boolean isPinnedTo(ModelEntry entry, ModelRequest.Stored model) {
        var files = model.files();
        return (entry.sha256().size() > files.size()
                        || ModelEntry.covers(
                                entry.sha256(),
                                files.stream().map(ModelFile::name).toList()))
                && IntStream.range(0, Math.min(files.size(), entry.sha256().size()))
                        .allMatch(index -> files.get(index)
                                .sha256()
                                .equals(Optional.of(entry.sha256().get(index).hex())));
    }

    private static List<Sha256> hashes(ModelRequest.Stored model) {
        return model.files().stream()
                .flatMap(file -> file.sha256().stream())
                .map(Sha256::new)
                .toList();
    }
}
