package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import onebit.os.agent.machine.Durable;

/** The model that a boot loads, and that answers a request which names no other. */
public final class DefaultModel {
    public static final String PROBE = "probe";

    private DefaultModel() {}

    /** The one that is being tried, or else the one in use, or else the probe. {@code root} is the file system's. */
    public static String of(Path root) throws IOException {
        try {
            return Durable.nameOf(Files.readSymbolicLink(root.resolve("run/1bit/model")));
        } catch (NoSuchFileException | java.nio.file.NotLinkException _) {
            // No model is being tried.
        }
        var stored = root.resolve("var/lib/1bit/model");
        try {
            // A link to a model that has gone counts as none.
            return Files.exists(stored) ? Durable.nameOf(Files.readSymbolicLink(stored)) : PROBE;
        } catch (NoSuchFileException | java.nio.file.NotLinkException _) {
            return PROBE;
        }
    }
}
