package onebit.os.agent.models;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.StringUtils;

/** The folders of the models that are on the data partition, or on their way there. */
record ModelStore(Machine machine) {
    /** Holds the error from adding the setup folder's model, if that failed before the model had a folder. */
    static final String SETUP_ERROR = "model-url-error";

    ModelFolder stored(String name) {
        return new ModelFolder(machine.state("models").resolve(name));
    }

    ModelFolder incoming(String name) {
        return new ModelFolder(machine.state("downloads").resolve(name));
    }

    List<ModelFolder> allStored() throws IOException {
        return folders("models");
    }

    List<ModelFolder> allIncoming() throws IOException {
        return folders("downloads");
    }

    /** The stored ones first. */
    List<ModelFolder> all() throws IOException {
        return Stream.concat(allStored().stream(), allIncoming().stream()).toList();
    }

    List<ModelRequest.Stored> list() throws IOException {
        var models = new ArrayList<ModelRequest.Stored>();
        for (var folder : allStored()) {
            models.add(describe(folder));
        }
        for (var folder : allIncoming()) {
            models.add(folder.describe(ModelRequest.Stored.INCOMPLETE));
        }
        return models;
    }

    ModelRequest.Stored describe(ModelFolder stored) throws IOException {
        return stored.describe(
                stored.name().equals(served()) ? ModelRequest.Stored.IN_USE : ModelRequest.Stored.STORED);
    }

    /** The default chat model. */
    String served() throws IOException {
        return DefaultModel.inUse(machine.root());
    }

    /** Call this before using a name from a request in a path. */
    void requireKnown(String name) throws IOException {
        var names = all().stream().map(ModelFolder::name).distinct().toList();
        if (!names.contains(name)) {
            throw new BadInput(
                    "the box has no model " + StringUtils.abbreviate(name, 200),
                    names.isEmpty() ? "add one with `model add`" : "its models are: " + String.join(", ", names));
        }
    }

    ModelFolder requireWhole(String name) throws IOException {
        requireKnown(name);
        if (stored(name).ggufs().isEmpty()) {
            throw new BadInput(
                    name + " is not completely stored yet",
                    stored(name).exists() ? "remove it, and add it again" : "run its `model add` again");
        }
        return stored(name);
    }

    void requireNew(String name) {
        if (stored(name).exists()) {
            throw new BadInput(
                    "the box has a model called %s already".formatted(name),
                    "serve it with `model use`, remove it, or give another --name");
        }
    }

    synchronized void admit(ModelFolder incoming) throws IOException {
        Files.createDirectories(machine.state("models"));
        DurableFiles.rename(incoming.path(), stored(incoming.name()).path());
        stored(incoming.name()).delete(FileList.FILE);
    }

    /** The first version stored a file with no Latin letter in its name as ".gguf", which no engine is given. */
    synchronized void nameNamelessFile(ModelFolder stored) throws IOException {
        if (stored.has(".gguf") && stored.ggufs().isEmpty()) {
            stored.rename(".gguf", "model.gguf");
        }
    }

    synchronized void note(ModelFolder stored, Origin origin) throws IOException {
        origin.write(stored.path());
    }

    synchronized <T> T whileUnchanged(IOSupplier<T> work) throws IOException {
        return work.get();
    }

    /** Renames the folder away first, so that a power cut cannot leave a partial model. It needs no free space. */
    synchronized void delete(String name) throws IOException {
        if (stored(name).exists()) {
            emptyBin();
            DurableFiles.rename(stored(name).path(), bin());
        }
        emptyBin();
        DurableFiles.deleteTree(incoming(name).path());
    }

    void emptyBin() throws IOException {
        DurableFiles.deleteTree(bin());
    }

    List<String> problems() throws IOException {
        var problems = new ArrayList<String>();
        for (var folder : all()) {
            folder.lines(ModelFolder.ERROR).stream()
                    .limit(1)
                    .forEach(line -> problems.add("adding the model %s: %s".formatted(folder.name(), line)));
        }
        DurableFiles.read(machine.state(SETUP_ERROR)).stream()
                .flatMap(String::lines)
                .limit(1)
                .forEach(line -> problems.add("adding the model of setup/model-url.txt: " + line));
        return problems;
    }

    private Path bin() {
        return machine.state("models/.removed");
    }

    private List<ModelFolder> folders(String name) throws IOException {
        return DurableFiles.list(machine.state(name)).stream()
                .map(ModelFolder::new)
                .filter(ModelFolder::exists)
                .toList();
    }
}
