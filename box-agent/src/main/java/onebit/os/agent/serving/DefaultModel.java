package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotLinkException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.model.ModelKind;

/** Which model a request gets that names no other. {@code root} is the root of the file system. */
public final class DefaultModel {
    public static final String PROBE = "probe";

    private DefaultModel() {}

    /** The default chat model, which a boot loads. On a box that has none, it is the probe. */
    public static String inUse(Path root) throws IOException {
        return chosen(root, ModelKind.CHAT).orElse(PROBE);
    }

    /** The link that names a kind's default. */
    public static Path link(Path root, ModelKind kind) {
        return root.resolve("var/lib/1bit").resolve(kind.defaultLink());
    }

    /** A link to a model that has gone counts as none. */
    public static Optional<String> chosen(Path root, ModelKind kind) throws IOException {
        return Files.exists(link(root, kind)) ? linked(link(root, kind)) : Optional.empty();
    }

    private static Optional<String> linked(Path link) throws IOException {
        try {
            return Optional.of(DurableFiles.nameOf(Files.readSymbolicLink(link)));
        } catch (NoSuchFileException | NotLinkException _) {
            return Optional.empty();
        }
    }
}
