package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelSetup;

/**
 * The models that a request can name, as the gateway and the agent both read them from the data partition.
 *
 * @param models the whole ones, by name, without the probe
 * @param defaults a kind with no stored model has none, and a chat model has the probe in its place
 * @param aliases each name or pattern with its model, in the order in which they are tried
 * @param removed names that were stored once and are not now
 * @param strict whether a foreign name is refused
 */
public record Catalog(
        List<Entry> models, Map<ModelKind, String> defaults, List<Alias> aliases, Set<String> removed, boolean strict) {
    /**
     * @param setup empty until the agent has looked at a model that an older version or `flash` stored
     * @param added in seconds since 1970
     */
    public record Entry(String name, Optional<ModelSetup> setup, long added, boolean pinned) {}

    /** {@code pattern} is a name in which a star stands for any text. */
    public record Alias(String pattern, String model) {}

    /** {@code root} is the root of the file system. */
    public static Catalog read(Path root) throws IOException {
        return new Catalog(List.of(), Map.of(ModelKind.CHAT, DefaultModel.forClients(root)), List.of(), Set.of(), false);
    }
}
