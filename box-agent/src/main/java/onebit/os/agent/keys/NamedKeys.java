package onebit.os.agent.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.serving.KeyInForce;
import onebit.os.base.Sha256;

/**
 * The keys of `key add`. Each is a file that has the key's SHA-256 as its name, so the gateway finds one with a single
 * read and needs no cache, and revoking one needs no free space. A key has 192 random bits, so its hash is no secret.
 */
public final class NamedKeys {
    private static final String PREFIX = "1bit-";
    private static final int RANDOM_BYTES = 24;

    /** A later version may add fields. */
    private static final Pattern LINE = Pattern.compile("(?s)(\\S+) (\\S+) (\\S+)\\s.*");

    private final Path folder;

    /** {@code added} is a day, such as 2027-01-31. */
    record Stored(Path file, String name, boolean admin, String added) {}

    /** {@code root} is the root of the file system. */
    NamedKeys(Path root) {
        folder = root.resolve(KeyInForce.NAMED_KEYS);
    }

    Optional<Stored> find(String key) throws IOException {
        return key.startsWith(PREFIX) ? read(fileOf(key)) : Optional.empty();
    }

    List<Stored> list() throws IOException {
        var keys = new ArrayList<Stored>();
        for (var file : DurableFiles.list(folder)) {
            read(file).ifPresent(keys::add);
        }
        keys.sort(Comparator.comparing(Stored::name));
        return keys;
    }

    /** Returns the key, which is stored nowhere. */
    String add(String name, boolean admin, String day) throws IOException {
        var random = new byte[RANDOM_BYTES];
        new SecureRandom().nextBytes(random);
        var key = PREFIX + HexFormat.of().formatHex(random);
        Files.createDirectories(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-xr-x")));
        DurableFiles.write(
                fileOf(key), "%s %s %s\n".formatted(name, admin ? "admin" : "user", day), DurableFiles.PUBLIC);
        return key;
    }

    private Path fileOf(String key) {
        return folder.resolve(Sha256.of(key.getBytes(UTF_8)).hex());
    }

    private static Optional<Stored> read(Path file) throws IOException {
        var line = LINE.matcher(DurableFiles.read(file).orElse(""));
        return line.matches()
                ? Optional.of(new Stored(file, line.group(1), line.group(2).equals("admin"), line.group(3)))
                : Optional.empty();
    }
}
