package onebit.os.release.gate;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.gguf.GgufHeader;
import onebit.os.toml.TomlTable;

/**
 * The [gate] table of the settings. All files are on the machine that runs the command.
 *
 * @param manifest the SHA-256 of each model and base, as sha256sum writes it
 * @param tools programs for an image whose engine came without them
 * @param waivers the reason to accept a slow-down, by the old version that it is measured against
 */
public record GateSettings(List<Model> models, Optional<Path> manifest, List<Path> tools, Map<String, String> waivers) {
    /** {@code base} has the logits that llama-perplexity stored for this model. */
    public record Model(String name, Path file, Optional<Path> base) {
        GgufHeader header() throws IOException {
            return GgufHeader.read(file);
        }
    }

    public static GateSettings read(TomlTable gate, Path folder) {
        gate.allowing("models", "manifest", "tools", "waivers");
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
        var waivers = gate.tables("waivers").stream()
                .collect(Collectors.toMap(
                        waiver -> waiver.allowing("against", "reason")
                                .requiredString("against", TomlTable.Form.ANY)
                                .strip(),
                        waiver -> waiver.requiredString("reason", TomlTable.Form.of("(?s)\\s*\\S.*", "a reason")),
                        (_, later) -> later));
        return new GateSettings(
                models,
                gate.string("manifest", path).map(file -> Places.resolve(folder, file)),
                gate.strings("tools", path).stream()
                        .map(tool -> Places.resolve(folder, tool))
                        .toList(),
                waivers);
    }

    /** The files that are there; the gate reports the others. */
    List<Path> files() {
        return Stream.concat(tools.stream().filter(Files::isRegularFile), modelsAndBases().stream())
                .toList();
    }

    /** The files that are there and that the manifest must list. */
    List<Path> modelsAndBases() {
        return models.stream()
                .flatMap(model -> Stream.concat(
                        Stream.of(model.file()),
                        model.base().stream().flatMap(base -> Stream.of(base, BaseReplies.beside(base)))))
                .filter(Files::isRegularFile)
                .distinct()
                .toList();
    }

    /** Call it only if the settings name a model, since otherwise there may be no manifest. */
    ChecksumList checksums() {
        return new ChecksumList(manifest.orElseThrow());
    }
}
