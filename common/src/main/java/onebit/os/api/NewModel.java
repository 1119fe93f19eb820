package onebit.os.api;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.Companion;
import onebit.os.model.Model;
import onebit.os.model.ModelContents;
import onebit.os.model.ModelSources;
import onebit.os.settings.ModelEntry;

/**
 * A model to be added to a box.
 *
 * @param source for the box's records, as {@link ModelSources#shown} gives it
 * @param headers what a request for its files must carry, such as a token
 */
public record NewModel(
        String name, String source, List<ModelFile> files, GgufHeader header, Map<String, String> headers) {
    public NewModel {
        Model.requireName(name);
        source = ModelSources.shown(source);
        if (files.isEmpty()
                || Companion.of(files.getFirst().name()).isPresent()
                || files.size() > ModelSources.MAX_PARTS + Companion.values().length
                || files.stream().map(ModelFile::name).distinct().count() != files.size()) {
            throw new BadInput(
                    "the files of %s are invalid".formatted(name),
                    "give 1 to %d, each with a name of its own".formatted(ModelSources.MAX_PARTS));
        }
        if (!headers.entrySet().stream()
                .allMatch(line ->
                        line.getKey().matches("[\\w-]+") && line.getValue().matches("[ -~]*"))) {
            throw new BadInput("an HTTP header for %s is invalid".formatted(name), "keep each to one line of ASCII");
        }
    }

    /** Files that are on this host get no address, which marks them for upload. */
    public static NewModel of(Model model) {
        var files = model.parts().stream()
                .map(part -> new ModelFile(
                        part.name(),
                        part.size(),
                        part.sha256().map(Sha256::hex),
                        Optional.of(part.source()).filter(_ -> !part.isLocal())));
        return new NewModel(model.name(), model.source(), files.toList(), model.header(), model.headers());
    }

    /** Returns a copy with these file hashes. Throws if the source reports a different hash. */
    public NewModel pinnedTo(List<Sha256> hashes) {
        var each = ModelEntry.pinnedHashes(
                        name,
                        files.stream().map(ModelFile::name).toList(),
                        files.stream()
                                .map(file -> file.sha256().map(Sha256::new))
                                .toList(),
                        hashes)
                .iterator();
        var pinned = files.stream()
                .map(file -> new ModelFile(file.name(), file.size(), each.next().map(Sha256::hex), file.address()));
        return new NewModel(name, source, pinned.toList(), header, headers);
    }

    /** An uploaded file needs a hash, which is used to resume the upload and to verify it. */
    void requireHashesForUploads() {
        if (files.stream()
                .anyMatch(file -> file.address().isEmpty() && file.sha256().isEmpty())) {
            throw new BadInput("a file of %s has neither an address nor a SHA-256".formatted(name), "give one of them");
        }
    }

    public ModelContents contents() {
        return new ModelContents(name, header, files.stream().collect(toMap(ModelFile::name, ModelFile::size)));
    }

    public long size() {
        return files.stream().mapToLong(ModelFile::size).sum();
    }

    /** Without the headers, which may hold a token. */
    @Override
    public String toString() {
        return name;
    }
}
