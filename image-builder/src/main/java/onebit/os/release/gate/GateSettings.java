package onebit.os.release.gate;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.base.TextFile;
import onebit.os.definition.TomlTable;
import org.apache.commons.lang3.StringUtils;

/**
 * The [gate] table of the settings. All files are on the machine that runs the command.
 *
 * @param manifest the SHA-256 of each model and base, as sha256sum writes it
 * @param tools programs for an image whose engine came without them
 */
public record GateSettings(List<Model> models, Optional<Path> manifest, List<Path> tools) {
    /** {@code base} has the logits that llama-perplexity stored for this model. */
    public record Model(String name, Path file, Optional<Path> base) {}

    public static GateSettings read(TomlTable gate, Path folder) {
        gate.allowing("models", "manifest", "tools");
        var path = TomlTable.Form.of("\\P{Cntrl}+", "a path");
        var models = gate.tables("models").stream()
                .map(model -> new Model(
                        model.allowing("name", "file", "base")
                                .requiredString(
                                        "name", TomlTable.Form.of("[\\w.-]+", "letters, digits, dots and hyphens")),
                        Places.resolve(folder, model.requiredString("file", path)),
                        model.string("base", path).map(base -> Places.resolve(folder, base))))
                .toList();
        if (!models.isEmpty()) {
            gate.requiredString("manifest", path);
        }
        return new GateSettings(
                models,
                gate.string("manifest", path).map(file -> Places.resolve(folder, file)),
                gate.strings("tools", path).stream()
                        .map(tool -> Places.resolve(folder, tool))
                        .toList());
    }

    /** The files that are there; the gate reports the others. */
    List<Path> files() {
        return Stream.concat(
                        tools.stream(),
                        models.stream().flatMap(model -> Stream.concat(Stream.of(model.file()), model.base().stream())))
                .filter(Files::isRegularFile)
                .distinct()
                .toList();
    }

    /** Why a model or base must not be used, if there is a reason. */
    Optional<String> faultOf(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            return Optional.of("there is no " + file);
        }
        var listed = TextFile.read(manifest.orElseThrow())
                .lines()
                .map(String::strip)
                .filter(line -> line.matches("\\S+\\s+\\*?(.*/)?" + Pattern.quote(String.valueOf(file.getFileName()))))
                .flatMap(line -> Sha256.parse(StringUtils.left(line, 64)).stream())
                .toList();
        if (listed.isEmpty()) {
            return Optional.of("the manifest does not list " + file.getFileName());
        }
        return listed.contains(Sha256.of(file))
                ? Optional.empty()
                : Optional.of(file.getFileName() + " does not match the manifest");
    }
}
