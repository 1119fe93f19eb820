package onebit.os.box;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.NewModel;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;

/** The models on a box. The box makes every check, so this only sends it the files that are on this host. */
public record Models(Box box) {
    public List<ModelRequest.Stored> list() throws IOException {
        return box.call(new ModelRequest.ListModels());
    }

    /** As {@link #list}, after the box has read each stored model whose hashes it does not know. */
    public List<ModelRequest.Stored> listWithHashes() throws IOException {
        var models = new ArrayList<ModelRequest.Stored>();
        for (var model : list()) {
            boolean lacksHash = !model.state().equals(ModelRequest.Stored.INCOMPLETE)
                    && model.files().stream().anyMatch(file -> file.sha256().isEmpty());
            models.add(lacksHash ? box.call(new ModelRequest.Hash(model.name())) : model);
        }
        return models;
    }

    /** Has the box fetch or receive the files, and serve the model unless told not to. */
    public void add(Model model, EngineOptions options, boolean serve) throws IOException {
        if (!model.parts().getFirst().isLocal()) {
            box.call(new ModelRequest.AddFiles(NewModel.of(model), options, serve));
            return;
        }
        // Hashing a large file takes minutes, so the box is first asked whether it would refuse the model.
        box.call(new ModelRequest.Check(NewModel.of(model), options));
        var hashed = NewModel.of(model.withLocalHashes());
        var present = box.call(new ModelRequest.Prepare(hashed, options));
        try (var meter = Progress.meter("%s: adding %s".formatted(box.host(), model.name()), model.size())) {
            for (int index = 0; index < present.size(); index++) {
                send(
                        model.parts().get(index).file(),
                        model.name(),
                        hashed.files().get(index),
                        present.get(index),
                        meter);
            }
        }
        box.call(new ModelRequest.AddFiles(hashed, options, serve));
    }

    /** New options are stored only after the model has loaded with them. */
    public void use(String name, Optional<EngineOptions> options) throws IOException {
        box.call(new ModelRequest.Use(name, options));
    }

    /** Removing the model in use goes back to the probe. It needs no free space. Returns what the box says. */
    public String remove(String name) throws IOException {
        return box.call(new ModelRequest.Remove(name)).text();
    }

    private void send(Path source, String model, ModelFile file, long present, Progress.Meter meter)
            throws IOException {
        meter.advance(present);
        long missing = file.size() - present;
        if (missing > 0) {
            box.call(new ModelRequest.UploadFile(model, file, present, missing), out -> {
                try (var in = Io.slice(source, present, missing)) {
                    Io.copy(in, meter.counting(out));
                }
            });
        }
    }
}
