package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.api.KeyRequest;

/** The default key as it is now. The gateway looks at its file for each request, so a change needs no restart. */
public final class KeyInForce {
    private static final String SHUT =
            "the API refuses all requests: its key must be one line of " + KeyRequest.FORM_IN_WORDS;

    /** The folder of the other keys. */
    public static final String NAMED_KEYS = "var/lib/1bit/keys";

    /** New files in this folder inherit its group, which is the gateway's. /run/1bit/api-key links to this file. */
    static final String PATH = "run/1bit/keys/api-key";

    private static final Pattern FORM = Pattern.compile(KeyRequest.FORM);

    private KeyInForce() {}

    public static FileCache<Optional<String>> cached(Path root) {
        return new FileCache<>(List.of(root.resolve(PATH)), () -> read(root));
    }

    /** Empty when it is revoked or malformed. {@code root} is the root of the file system. */
    public static Optional<String> read(Path root) throws IOException {
        var key = DurableFiles.read(root.resolve(PATH)).orElse("").strip();
        return FORM.matcher(key).matches() ? Optional.of(key) : Optional.empty();
    }

    /** What `status` should say. A revoked default key is no problem while there are others. */
    public static Optional<String> problem(Path root) throws IOException {
        if (read(root).isPresent()) {
            return Optional.empty();
        }
        boolean isRevoked = DurableFiles.read(root.resolve(PATH)).orElse("").isBlank();
        if (DurableFiles.list(root.resolve(NAMED_KEYS)).isEmpty()) {
            return Optional.of(isRevoked ? "the API refuses all requests: the box has no key" : SHUT);
        }
        return isRevoked
                ? Optional.empty()
                : Optional.of("the default key does not work: it must be one line of " + KeyRequest.FORM_IN_WORDS);
    }
}
