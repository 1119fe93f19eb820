package onebit.os.agent.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;

/** What the agent notes of a model in /run, for the gateway and for the next agent. Each is a folder with a file for each model. */
public enum ModelFlag {
    /**
     * No new request may take its engine. The gateway says that it is busy and then looks here, and the agent does the
     * reverse, so one of them always sees the other. systemd removes the folder when the agent ends.
     */
    CLOSED("run/1bit-agent/closed"),
    /** Its memory counts, also in the moment in which systemd restarts its engine. */
    LOADED("run/1bit/loaded"),
    /** It was unloaded on purpose. The file names the model that it made room for, until that one has loaded. */
    UNLOADED("run/1bit/unloaded"),
    /** A change of it has begun, and is to be undone unless it ends. */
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
