package onebit.os.settings;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.model.Aliases;
import onebit.os.model.Companion;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.model.ModelSources;
import onebit.os.toml.TomlTable;

/**
 * An entry of box.toml's models, whose source has not been contacted yet, since a box that has the model does not need
 * it.
 *
 * @param source a path, a web address or hf:OWNER/REPO:QUANT
 * @param sha256 one for each of its files, or none
 * @param where FILE:LINE
 */
public record ModelEntry(
        String source,
        Optional<String> name,
        List<Sha256> sha256,
        Optional<EngineOptions> options,
        ModelRole role,
        String where) {
    private static final TomlTable.Form HASH = TomlTable.Form.of("\\p{XDigit}{64}", "64 hex digits");

    static List<ModelEntry> listIn(TomlTable top, Path folder) {
        var entries = new ArrayList<ModelEntry>();
        for (var table : top.tablesOrTexts("models", "source")) {
            table.allowing("source", "name", "sha256", "context", "memory", "options", "default", "pinned", "aliases");
            var source = table.requiredString("source", TomlTable.Form.ANY).strip();
            var where = table.where("source", source);
            var name = table.string("name", TomlTable.Form.ANY);
            var hashes = table.oneOrMoreStrings("sha256", HASH);
            var context = Optional.of("context").filter(table.keys()::contains).map(key ->
                    (int) table.number(key, 1, Integer.MAX_VALUE));
            var more = table.strings("options", TomlTable.Form.ANY);
            var memory = table.string("memory", TomlTable.Form.ANY);
            boolean byDefault = table.flag("default", false);
            var pinned = Optional.of("pinned").filter(table.keys()::contains).map(key -> table.flag(key, false));
            var aliases = table.strings("aliases", TomlTable.Form.ANY);
            try {
                for (var alias : aliases) {
                    if (entries.stream()
                            .anyMatch(other -> other.role().aliases().contains(alias))) {
                        throw new BadInput("two models have the alias " + alias, "give it to one of them");
                    }
                }
                name.ifPresent(Model::requireName);
                entries.add(new ModelEntry(
                        ModelSources.isLocal(source)
                                ? Places.resolve(folder, source).toString()
                                : source,
                        name,
                        hashes.stream()
                                .map(hex -> new Sha256(hex.toLowerCase(Locale.ROOT)))
                                .toList(),
                        Optional.of(new EngineOptions(context, more, memory.map(Text::parseSize)))
                                .filter(given -> !given.equals(EngineOptions.DEFAULT)),
                        new ModelRole(byDefault, pinned, Aliases.require(aliases)),
                        where));
            } catch (BadInput e) {
                throw e.at(where);
            }
        }
        return entries;
    }

    /** Reads the model's header, wherever it is. */
    public Model find() throws IOException {
        try {
            var model = ModelSources.find(source, name, Optional.empty());
            return sha256.isEmpty() ? model : pinned(model);
        } catch (BadInput e) {
            throw e.at(where);
        }
    }

    /** The error for an entry whose model has the same name as an earlier entry's. */
    public BadInput clash(String modelName) {
        return new BadInput("two models are called " + modelName, "give one a name of its own").at(where);
    }

    private Model pinned(Model model) {
        var hashes = pinnedHashes(
                        model.name(),
                        model.parts().stream().map(Model.Part::name).toList(),
                        model.parts().stream().map(Model.Part::sha256).toList(),
                        sha256)
                .iterator();
        var parts = model.parts().stream()
                .map(part -> new Model.Part(part.name(), part.size(), hashes.next(), part.source()))
                .toList();
        return new Model(model.name(), model.source(), parts, model.header(), model.headers());
    }

    /**
     * The hash of each file. Refuses, before any download, a source that says that its files are not the wanted ones.
     * {@code wanted} may leave out the companions, which come last.
     */
    public static List<Optional<Sha256>> pinnedHashes(
            String model, List<String> files, List<Optional<Sha256>> atSource, List<Sha256> wanted) {
        if (!covers(wanted, files)) {
            throw new BadInput(
                    "%s has %s, and sha256 lists %d"
                            .formatted(model, Text.count(atSource.size(), "file"), wanted.size()),
                    "give one hash for each file, in their order");
        }
        var hashes = new ArrayList<>(atSource);
        for (int index = 0; index < wanted.size(); index++) {
            if (!atSource.get(index).stream().allMatch(wanted.get(index)::equals)) {
                throw new BadInput(
                        "the source now has another %s than the one with this SHA-256".formatted(model),
                        "remove sha256 to take the new one, or name a source that has the old one");
            }
            hashes.set(index, Optional.of(wanted.get(index)));
        }
        return hashes;
    }

    /** Whether there is a hash for each of a model's own files, and none too many. */
    public static boolean covers(List<Sha256> hashes, List<String> files) {
        return hashes.size() <= files.size()
                && files.stream()
                        .skip(hashes.size())
                        .allMatch(file -> Companion.of(file).isPresent());
    }

    /** Without any secret. */
    @Override
    public String toString() {
        return ModelSources.shown(source);
    }
}
