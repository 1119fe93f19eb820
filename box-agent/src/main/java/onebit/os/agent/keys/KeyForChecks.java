package onebit.os.agent.keys;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.serving.ApiKeys;
import onebit.os.agent.serving.KeyInForce;

/**
 * The key with which the agent checks the API before and after an update. Without one, a box whose default key is
 * revoked would take a sound version for a broken one. {@code root} is the root of the file system.
 */
public final class KeyForChecks {
    /** No other key can have this name. */
    static final String NAME = "(box)";

    /** Only root and the gateway can read it, and a restart forgets it. */
    private static final String PATH = "run/1bit/keys/for-checks";

    private KeyForChecks() {}

    /** The default key if there is one, since a trial should show that it works. */
    public static synchronized String of(Path root) throws IOException {
        var key = KeyInForce.read(root);
        if (key.isEmpty() && read(root).isEmpty()) {
            DurableFiles.write(root.resolve(PATH), ApiKeys.random(), "rw-r-----");
        }
        return key.isPresent() ? key.orElseThrow() : read(root).orElseThrow();
    }

    static Optional<String> read(Path root) throws IOException {
        return DurableFiles.read(root.resolve(PATH));
    }
}
