package onebit.os.agent.models;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.DigestOutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.model.Companion;
import onebit.os.model.EngineOptions;
import onebit.os.model.SetupFile;

/** A model's folder in models/ or in downloads/. Other versions use the same names, as docs/disk-format.md says. */
record ModelFolder(Path path) {
    static final String OPTIONS = "options";
    static final String ERROR = "error";

    String name() {
        return DurableFiles.nameOf(path);
    }

    boolean exists() {
        return Files.isDirectory(path);
    }

    Path resolve(String file) {
        return path.resolve(file);
    }

    boolean has(String file) {
        return Files.exists(resolve(file));
    }

    /** The GGUF files, sorted by name. The engine is given the first. */
    List<Path> ggufs() throws IOException {
        return files(name -> name.endsWith(".gguf"));
    }

    /** The size of each of the model's own files, and then of each companion, by name. */
    Map<String, Long> sizes() throws IOException {
        var sizes = new LinkedHashMap<String, Long>();
        for (var files : List.of(ggufs(), files(name -> Companion.of(name).isPresent()))) {
            for (var file : files) {
                sizes.put(DurableFiles.nameOf(file), sizeOf(file));
            }
        }
        return sizes;
    }

    long size() throws IOException {
        return sizes().values().stream().mapToLong(Long::longValue).sum();
    }

    private List<Path> files(Predicate<String> name) throws IOException {
        try {
            return DurableFiles.list(path).stream()
                    .filter(file -> name.test(DurableFiles.nameOf(file)))
                    .toList();
        } catch (NoSuchFileException _) {
            // Another call has just moved or removed the folder.
            return List.of();
        }
    }

    /** 0 for a file that is not there. */
    static long sizeOf(Path file) throws IOException {
        try {
            return Files.size(file);
        } catch (NoSuchFileException _) {
            return 0;
        }
    }

    ModelRequest.Stored describe(String state) throws IOException {
        var origin = Origin.read(path);
        var files = new ArrayList<ModelFile>();
        sizes().forEach((name, size) -> {
            if (ModelFile.isName(name)) {
                files.add(origin.describe(name, size));
            }
        });
        return new ModelRequest.Stored(name(), size(), state, lines(OPTIONS), origin.source(), files, Optional.empty());
    }

    /** The options that the owner chose: those in the options file, without a context size that the box chose. */
    EngineOptions options() throws IOException {
        var stored = EngineOptions.parse(lines(OPTIONS));
        var setup = SetupFile.read(path);
        var automatic = setup.map(SetupFile::automaticContexts).orElse(List.of());
        return new EngineOptions(
                stored.context().filter(tokens -> !automatic.contains((long) tokens)),
                stored.more(),
                setup.flatMap(SetupFile::ownMemory));
    }

    /** The context in the options file, if the box chose it. */
    Optional<Long> automaticContext() throws IOException {
        return options().context().isPresent()
                ? Optional.empty()
                : EngineOptions.parse(lines(OPTIONS)).context().map(Long::valueOf);
    }

    List<String> lines(String file) throws IOException {
        return DurableFiles.read(resolve(file)).orElse("").lines().toList();
    }

    /** Stores the error for `status`. The caller reports the failure too, so a failed write here is only logged. */
    void noteError(String problem) {
        try {
            if (exists()) {
                DurableFiles.write(resolve(ERROR), problem + "\n", DurableFiles.PUBLIC);
            }
        } catch (IOException e) {
            Journal.error("The error of %s could not be stored: %s".formatted(name(), IoErrors.reason(e)));
        }
    }

    void write(String file, String text) throws IOException {
        DurableFiles.write(resolve(file), text, DurableFiles.PUBLIC);
        announceChange();
    }

    void rename(String from, String to) throws IOException {
        DurableFiles.rename(resolve(from), resolve(to));
        announceChange();
    }

    void delete(String... files) throws IOException {
        for (var file : files) {
            if (has(file)) {
                DurableFiles.delete(resolve(file));
                announceChange();
            }
        }
    }

    // The gateway looks at the time of the folder above, so that a request costs the same with any number of models.
    private void announceChange() throws IOException {
        Files.setLastModifiedTime(requireNonNull(path.getParent()), FileTime.from(Instant.now()));
    }

    static Sha256 hash(Path file, Progress.Meter meter) throws IOException {
        var digest = Sha256.newDigest();
        try (var in = Files.newInputStream(file)) {
            Io.copy(in, meter.counting(new DigestOutputStream(OutputStream.nullOutputStream(), digest)));
        }
        return Sha256.finish(digest);
    }
}
