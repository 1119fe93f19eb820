package onebit.os.model;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Malformed;
import onebit.os.base.Sha256;
import onebit.os.gguf.GgufHeader;
import org.apache.commons.io.FilenameUtils;

/** Finds a model's files from what the user typed: a path, a web address, or hf:OWNER/REPO:QUANT. */
public final class ModelSources {
    public static final int MAX_PARTS = 512;

    private static final Pattern SPLIT = Pattern.compile("(?i)(.*)-(\\d{5})-of-(\\d{5})(\\.gguf)");

    private ModelSources() {}

    public static Model find(String source, Optional<String> name, Optional<Sha256> sha256) throws IOException {
        return isLocal(source)
                ? model(absolute(Path.of(source)), hashed(onDisk(Path.of(source)), sha256), name)
                : onWeb(source, name, sha256, HuggingFace.ofUser());
    }

    /** For a source that is not {@linkplain #isLocal local}. */
    public static Model onWeb(String source, Optional<String> name, Optional<Sha256> sha256, HuggingFace hub)
            throws IOException {
        var found = source.startsWith("hf:")
                ? hub.find(source.substring("hf:".length()))
                : atAddress(Http.address(source), hub);
        return model(shown(source), hashed(found, sha256), name);
    }

    /** A source for messages and records. An address loses its login and query, which may be secrets. */
    public static String shown(String source) {
        return isLocal(source) || source.startsWith("hf:") ? source : Http.shown(Http.address(source));
    }

    private static String absolute(Path file) {
        return file.toAbsolutePath().normalize().toString();
    }

    private static Found hashed(Found found, Optional<Sha256> sha256) {
        if (sha256.isPresent() && found.parts().size() > 1) {
            throw new BadInput("--sha256 is for a model in one file", "leave it out");
        }
        var parts = found.parts().stream()
                .map(part -> new Model.Part(part.name(), part.size(), sha256.or(part::sha256), part.source()));
        return new Found(parts.toList(), found.headers());
    }

    public static boolean isLocal(String source) {
        return !source.matches("(hf:|(?i:https?://)).*");
    }

    public static Model file(Path file) throws IOException {
        return model(absolute(file), onDisk(file), Optional.empty());
    }

    record Found(List<Model.Part> parts, Map<String, String> headers) {}

    /** Given any part of a split model, all its parts in order; otherwise just the name. */
    static List<String> allParts(String name) {
        var split = SPLIT.matcher(name);
        if (!split.matches()) {
            return List.of(name);
        }
        int count = Integer.parseInt(split.group(3));
        if (count < 1 || count > MAX_PARTS) {
            throw new BadInput(
                    "%s claims to be in %d parts".formatted(name, count), "a model may have up to " + MAX_PARTS);
        }
        return IntStream.rangeClosed(1, count)
                .mapToObj(number -> "%s-%05d-of-%s%s".formatted(split.group(1), number, split.group(3), split.group(4)))
                .toList();
    }

    /** Safe in a path and a shell, and ending as the engines demand. */
    static String nameOnBox(String path) {
        return FilenameUtils.getName(path)
                        .replaceFirst("(?i)\\.gguf$", "")
                        .replaceAll("[^\\w.-]", "_")
                        .replaceFirst("^[^A-Za-z0-9]+", "")
                + ".gguf";
    }

    private static Found onDisk(Path file) throws IOException {
        var parts = new ArrayList<Model.Part>();
        for (var name : allParts(String.valueOf(file.getFileName()))) {
            var part = file.resolveSibling(name);
            if (!Files.isRegularFile(part)) {
                throw new BadInput(
                        "there is no model file " + part,
                        "give a .gguf file, with all its parts beside it if it is split");
            }
            parts.add(new Model.Part(nameOnBox(name), Files.size(part), Optional.empty(), part.toUri()));
        }
        return new Found(parts, Map.of());
    }

    private static Found atAddress(URI given, HuggingFace hub) throws IOException {
        var address = hub.fileAddress(given);
        var parts = new ArrayList<Model.Part>();
        for (var path : allParts(address.getRawPath())) {
            var source = address.resolve(path + (address.getRawQuery() == null ? "" : "?" + address.getRawQuery()));
            parts.add(hub.describe(source));
        }
        return new Found(parts, hub.headersFor(address));
    }

    private static Model model(String source, Found found, Optional<String> name) throws IOException {
        var first = found.parts().getFirst();
        try {
            var header = first.isLocal()
                    ? GgufHeader.read(first.file())
                    : Http.reading(first.source(), found.headers(), response -> GgufHeader.read(response.body()));
            return new Model(
                    name.orElse(first.name().replaceFirst("(-\\d{5}-of-\\d{5})?\\.gguf$", "")),
                    source,
                    found.parts(),
                    header,
                    found.headers());
        } catch (Malformed e) {
            throw new BadInput(
                    "%s cannot be used: %s"
                            .formatted(first.isLocal() ? first.file() : Http.shown(first.source()), e.getMessage()),
                    "give the model's .gguf file; a web page or a git pointer is easily taken for it",
                    e);
        }
    }
}
