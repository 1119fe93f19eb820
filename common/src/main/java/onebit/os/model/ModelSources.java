package onebit.os.model;

import java.io.IOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.gguf.GgufHeader;
import onebit.os.profile.EngineProfile;

/** Finds a model's files from what the user typed: a path, a web address, or hf:OWNER/REPO:QUANT. */
public final class ModelSources {
    public static final int MAX_PARTS = 512;

    /** Limits the companion files that are tried, since reading each header costs a request. */
    private static final int MAX_CANDIDATES = 4;

    private ModelSources() {}

    /**
     * A model's own files, and where its companions may be.
     *
     * @param path of its first part, as {@code beside} names it
     * @param beside the files of its repository or folder, by their paths
     */
    record Found(List<Model.Part> parts, Map<String, String> headers, String path, Map<String, Model.Part> beside) {}

    public static Model find(String source, Optional<String> name, Optional<Sha256> sha256) throws IOException {
        return isLocal(source)
                ? model(absolute(Path.of(source)), onDisk(Path.of(source)), name, sha256)
                : onWeb(source, name, sha256, HuggingFace.ofUser());
    }

    /** For a source that is not {@linkplain #isLocal local}. */
    public static Model onWeb(String source, Optional<String> name, Optional<Sha256> sha256, HuggingFace hub)
            throws IOException {
        try {
            var found = source.startsWith("hf:")
                    ? hub.find(source.substring("hf:".length()))
                    : atAddress(Http.address(source), hub);
            return model(shown(source), found, name, sha256);
        } catch (BadInput e) {
            throw hub.explain(source, e);
        }
    }

    /** A source for messages and records. An address loses its login and query, which may be secrets. */
    public static String shown(String source) {
        return isLocal(source) || source.startsWith("hf:") ? source : Http.shown(Http.address(source));
    }

    public static boolean isLocal(String source) {
        return !source.matches("(hf:|(?i:https?://)).*");
    }

    public static Model file(Path file) throws IOException {
        return model(absolute(file), onDisk(file), Optional.empty(), Optional.empty());
    }

    private static String absolute(Path file) {
        return file.toAbsolutePath().normalize().toString();
    }

    private static Found onDisk(Path file) throws IOException {
        var names = ModelNames.allParts(String.valueOf(file.getFileName()));
        var parts = new ArrayList<Model.Part>();
        for (var name : names) {
            var part = file.resolveSibling(name);
            if (!Files.isRegularFile(part)) {
                throw new BadInput(
                        "there is no model file " + part,
                        "give a .gguf file, with all its parts beside it if it is split");
            }
            parts.add(localPart(part));
        }
        var beside = new TreeMap<String, Model.Part>();
        try {
            for (var other : Io.list(file.toAbsolutePath().resolveSibling(""))) {
                var name = String.valueOf(other.getFileName());
                if (name.matches("(?is).*\\.gguf") && Files.isRegularFile(other) && Files.isReadable(other)) {
                    beside.put(name, localPart(other));
                }
            }
        } catch (AccessDeniedException _) {
            // A file can be readable in a folder that is not.
        }
        return new Found(parts, Map.of(), names.getFirst(), beside);
    }

    private static Model.Part localPart(Path file) throws IOException {
        return new Model.Part(ModelNames.ofFile(file.toString()), Files.size(file), Optional.empty(), file.toUri());
    }

    private static Found atAddress(URI given, HuggingFace hub) throws IOException {
        var address = hub.fileAddress(given);
        var parts = new ArrayList<Model.Part>();
        for (var path : ModelNames.allParts(address.getRawPath())) {
            var source = address.resolve(path + (address.getRawQuery() == null ? "" : "?" + address.getRawQuery()));
            parts.add(hub.describe(source));
        }
        return new Found(parts, hub.headersFor(address), address.getPath(), hub.filesBeside(address));
    }

    private static Model model(String source, Found found, Optional<String> name, Optional<Sha256> sha256)
            throws IOException {
        if (sha256.isPresent() && found.parts().size() > 1) {
            throw new BadInput("--sha256 is for a model in one file", "leave it out");
        }
        var first = found.parts().getFirst();
        var header = header(first, found.headers());
        requireModel(first, header);
        for (var part : found.parts().subList(1, found.parts().size())) {
            header = header.and(header(part, found.headers()));
        }
        var parts = new ArrayList<Model.Part>();
        for (var part : found.parts()) {
            parts.add(new Model.Part(part.name(), part.size(), sha256.or(part::sha256), part.source()));
        }
        if (ModelKind.of(header) == ModelKind.CHAT) {
            companion(Companion.PROJECTOR, found, header).ifPresent(parts::add);
            if (EngineProfile.Drafting.OF_LLAMA_CPP.contains(header.architecture())
                    && !new Layers(header).hasMtpHead()) {
                companion(Companion.MTP_HEAD, found, header).ifPresent(parts::add);
            }
        }
        return new Model(name.orElse(ModelNames.ofModel(first.name())), source, parts, header, found.headers());
    }

    private static void requireModel(Model.Part first, GgufHeader header) {
        if (!header.architecture().matches("[\\w.-]+")) {
            throw new BadInput(
                    place(first) + " cannot be used: it names no architecture",
                    "if the model is split, give its first part, with the name that it was published under");
        }
        if (header.architecture().equals("clip")) {
            throw new BadInput(
                    place(first) + " is a projector, not a model",
                    "give the model's file; its projector is added with it");
        }
        long parts = header.numbers().getOrDefault("split.count", 1L);
        if (parts > 1 && ModelNames.allParts(first.name()).size() != parts) {
            throw new BadInput(
                    "%s is one of %d parts, and its name does not say so".formatted(place(first), parts),
                    "give the parts their names back, such as NAME-00001-of-%05d.gguf".formatted(parts));
        }
    }

    private static Optional<Model.Part> companion(Companion companion, Found found, GgufHeader model)
            throws IOException {
        var listing = new GgufListing(found.beside().keySet());
        var notes = new ArrayList<String>();
        var candidates = listing.candidates(companion, found.path());
        for (var path : candidates.subList(0, Math.min(candidates.size(), MAX_CANDIDATES))) {
            var file = Optional.ofNullable(found.beside().get(path)).orElseThrow();
            // A repository is about one model, but a folder may hold anything.
            if (file.isLocal() && !listing.clearlyBelongs(path, found.path())) {
                notes.add("Leaving out %s, which is not named after this model.".formatted(path));
                continue;
            }
            try {
                if (companion.fits(header(file, found.headers()), model)) {
                    Progress.step("Taking %s along".formatted(path));
                    return Optional.of(
                            new Model.Part(companion.nameOnBox(path), file.size(), file.sha256(), file.source()));
                }
                notes.add("Leaving out %s, which does not fit this model.".formatted(path));
            } catch (BadInput e) {
                notes.add("Leaving out %s: %s".formatted(path, e.problem()));
            }
        }
        notes.forEach(Progress::step);
        return Optional.empty();
    }

    private static GgufHeader header(Model.Part part, Map<String, String> headers) throws IOException {
        GgufHeader header;
        try {
            header = part.isLocal()
                    ? GgufHeader.read(part.file())
                    : Http.reading(part.source(), headers, response -> GgufHeader.read(response.body()));
        } catch (Malformed e) {
            throw new BadInput(
                    "%s cannot be used: %s".formatted(place(part), e.getMessage()),
                    "give the model's .gguf file; a web page or a git pointer is easily mistaken for it",
                    e);
        }
        long missing = header.tensors().fileSize() - part.size();
        if (missing > 0) {
            throw new BadInput(
                    "%s is cut short: by its header, %s are missing".formatted(place(part), Text.size(missing)),
                    "get the whole file; its download or upload may have been interrupted");
        }
        return header;
    }

    private static String place(Model.Part part) {
        return part.isLocal() ? part.file().toString() : Http.shown(part.source());
    }
}
