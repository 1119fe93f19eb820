package onebit.os.agent.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;

/** What the agent notes of a model in /run, for the gateway and for the next agent. Each is a folder with a file for each model. */
public enum ModelFlag {
    /**
     * No new request may lease the model's engine. The gateway marks the model busy and then checks this flag, and the
     * agent does the reverse, so one always sees the other. systemd removes the folder when the agent ends.
     */
    CLOSED("run/1bit-agent/closed"),
    /** The model counts against the memory budget, even while systemd restarts its engine. */
    LOADED("run/1bit/loaded"),
    /** It was unloaded on purpose. The file names the model that it made room for, until that one has loaded. */
    UNLOADED("run/1bit/unloaded"),
    /** A change of the model is in progress, and must be undone if it does not finish. */
    CHANGING("run/1bit/changing");

    private final String folder;

    ModelFlag(String folder) {
        this.folder = folder;
    }

    /** {@code root} is the root of the file system. */
    public boolean isOn(Path root, String model) {
        return Files.exists(root.resolve(folder).resolve(model));
    }

    List<String> models(Path root) throws IOException {
        return DurableFiles.list(root.resolve(folder)).stream()
                .map(DurableFiles::nameOf)
                .toList();
    }

    String text(Path root, String model) throws IOException {
        return DurableFiles.read(root.resolve(folder).resolve(model)).orElse("");
    }

    void put(Path root, String model, String text) throws IOException {
        Files.writeString(Files.createDirectories(root.resolve(folder)).resolve(model), text);
    }

    void put(Path root, String model) throws IOException {
        if (!isOn(root, model)) {
            put(root, model, "");
        }
    }

    void remove(Path root, String model) throws IOException {
        Files.deleteIfExists(root.resolve(folder).resolve(model));
    }
}
