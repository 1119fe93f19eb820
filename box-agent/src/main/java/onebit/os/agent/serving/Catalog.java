package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelSetup;
import onebit.os.model.SetupFile;
import onebit.os.settings.ModelRole;

/**
 * The models that a request can name, as the gateway and the agent both read them from the data partition.
 *
 * @param models the complete models, sorted by name, without the probe
 * @param defaults each kind's default. A kind with no stored model has none, but chat falls back to the probe
 * @param aliases each name or pattern with its model, in the order in which they are tried
 * @param removed names that were stored once and are not now
 * @param strict whether an unknown name is refused, instead of getting the default model
 */
public record Catalog(
        List<Entry> models, Map<ModelKind, String> defaults, List<Alias> aliases, Set<String> removed, boolean strict) {
    /** These three are below the root of the file system. apply-settings makes the last. */
    public static final String MODELS = "var/lib/1bit/models";

    public static final String REMOVED = "var/lib/1bit/removed-models";
    static final String STRICT = "run/1bit/strict-routing";

    /** Exact names come first, and then the patterns with the most literal characters. */
    private static final Comparator<Alias> MOST_SPECIFIC_FIRST = Comparator.comparing(Alias::isPattern)
            .thenComparingInt(alias -> -alias.pattern().replace("*", "").length())
            .thenComparing(Alias::pattern);

    /**
     * A stored model.
     *
     * @param setup empty until the agent has looked at a model that an older version or `flash` stored
     * @param added in seconds since 1970
     */
    public record Entry(String name, Optional<ModelSetup> setup, long added, boolean pinned) {}

    /** {@code pattern} is a name in which a star stands for any text. */
    public record Alias(String pattern, String model) {
        public boolean isPattern() {
            return pattern.contains("*");
        }
    }

    /**
     * The cache watches a few folders' modification times. The agent renews that of models/ after each change below it.
     * If it dies in between, systemd removes its runtime folder.
     */
    public static FileCache<Catalog> cached(Path root) {
        var folders = List.of(
                root.resolve("run/1bit"),
                root.resolve("run/1bit-agent"),
                root.resolve("var/lib/1bit"),
                root.resolve(MODELS));
        return new FileCache<>(folders, () -> read(root));
    }

    /** {@code root} is the root of the file system. */
    public static Catalog read(Path root) throws IOException {
        var models = new ArrayList<Entry>();
        var aliases = new ArrayList<Alias>();
        var removed = new HashSet<>(lines(root.resolve(REMOVED)));
        for (var folder : DurableFiles.list(root.resolve(MODELS))) {
            var entry = entryOf(folder).orElse(null);
            if (entry != null) {
                models.add(entry);
                removed.remove(entry.name());
                for (var pattern : lines(folder.resolve(ModelRole.ALIASES))) {
                    aliases.add(new Alias(pattern, entry.name()));
                    removed.remove(pattern);
                }
            }
        }
        aliases.sort(MOST_SPECIFIC_FIRST);
        return new Catalog(
                List.copyOf(models),
                defaultsOf(root, models),
                List.copyOf(aliases),
                Set.copyOf(removed),
                Files.exists(root.resolve(STRICT)));
    }

    public static List<String> lines(Path file) throws IOException {
        return DurableFiles.read(file)
                .orElse("")
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
    }

    private static Optional<Entry> entryOf(Path folder) throws IOException {
        try {
            for (var file : DurableFiles.list(folder)) {
                if (DurableFiles.nameOf(file).endsWith(".gguf")) {
                    return Optional.of(new Entry(
                            DurableFiles.nameOf(folder),
                            SetupFile.read(folder).map(SetupFile::setup),
                            Files.getLastModifiedTime(file).toMillis() / 1000,
                            Files.exists(folder.resolve(ModelRole.PINNED))));
                }
            }
        } catch (NoSuchFileException _) {
            // It has just been removed.
        }
        return Optional.empty();
    }

    // Without a choice it is the oldest, so that adding a model never changes the vectors that clients get.
    private static Map<ModelKind, String> defaultsOf(Path root, List<Entry> models) throws IOException {
        var defaults = new EnumMap<ModelKind, String>(ModelKind.class);
        defaults.put(ModelKind.CHAT, DefaultModel.inUse(root));
        for (var kind : List.of(ModelKind.EMBEDDING, ModelKind.RERANKING)) {
            var chosen = DefaultModel.chosen(root, kind).orElse("");
            models.stream()
                    .filter(model -> model.setup().map(ModelSetup::kind).equals(Optional.of(kind)))
                    .min(Comparator.comparing((Entry model) -> !model.name().equals(chosen))
                            .thenComparingLong(Entry::added))
                    .ifPresent(model -> defaults.put(kind, model.name()));
        }
        return defaults;
    }
}
