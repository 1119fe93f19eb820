package onebit.os.agent.models;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.base.BadInput;
import onebit.os.base.Json;
import onebit.os.model.Companion;

/** Where a model came from, with no secret in it. It lies beside the model, where older versions do not look. */
record Origin(Optional<String> source, List<ModelFile> files) {
    static final Origin UNKNOWN = new Origin(Optional.empty(), List.of());

    private static final String FILE = "origin.json";

    static Origin read(Path folder) {
        var file = folder.resolve(FILE);
        try {
            return Files.exists(file) ? Json.read(file, Origin.class, "a model's origin") : UNKNOWN;
        } catch (BadInput _) {
            // The model works without it.
            return UNKNOWN;
        }
    }

    void write(Path folder) throws IOException {
        DurableFiles.write(folder.resolve(FILE), Json.pretty(this), DurableFiles.PUBLIC);
    }

    /** A file whose size differs from the record was replaced by hand, so it gets no hash or address. */
    ModelFile describe(String name, long size) {
        return files.stream()
                .filter(file -> file.name().equals(name) && file.size() == size)
                .findFirst()
                .orElseGet(() -> new ModelFile(name, size, Optional.empty(), Optional.empty()));
    }

    boolean isOf(NewModel model) {
        return source.equals(Optional.of(model.source()))
                && model.files().stream()
                        .allMatch(wanted -> files.stream()
                                .anyMatch(file -> file.name().equals(wanted.name())
                                        && file.size() == wanted.size()
                                        && has(file, wanted.sha256())));
    }

    /** Always false for an address with a query, since the query is not recorded and could name another file. */
    boolean isOf(ModelSource wanted) {
        return source.equals(Optional.of(wanted.source()))
                && files.stream()
                        .filter(file -> Companion.of(file.name()).isEmpty())
                        .allMatch(file -> has(file, wanted.sha256()));
    }

    private static boolean has(ModelFile file, Optional<String> sha256) {
        return sha256.isEmpty() || sha256.equals(file.sha256());
    }
}
