package onebit.os.settings;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.base.Fields;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import onebit.os.toml.Located;
import org.apache.commons.lang3.StringUtils;

/** OpenSSH public keys, as lines for authorized_keys. */
public final class SshKeys {
    private static final Pattern LINE =
            Pattern.compile("((?:ssh|ecdsa|sk)-\\S+)\\s+([A-Za-z0-9+/]+=*)(\\s+[^\\p{Cntrl}]*)?");
    private static final String FIX =
            "give a public key, one line such as \"ssh-ed25519 AAAA...\", or the path of a .pub file";

    private SshKeys() {}

    /** A key, or the path of a file of them. */
    static List<String> of(Located entry, Path folder) {
        var value = entry.value().strip();
        if (value.matches("(?s)(ssh|ecdsa|sk)-\\S+\\s.*|-----.*")) {
            return List.of(checked(value, entry.where()));
        }
        var file = Places.resolve(folder, value);
        if (!Files.isRegularFile(file)) {
            throw entry.bad("there is no file " + StringUtils.abbreviate(file.toString(), 80), FIX);
        }
        var keys = inFile(file);
        if (keys.isEmpty()) {
            throw entry.bad(file + " holds no key", FIX);
        }
        return keys;
    }

    /** The public keys in the user's ~/.ssh, by their files. */
    public static SortedMap<Path, List<String>> ofUser() throws IOException {
        var keys = new TreeMap<Path, List<String>>();
        var folder = Places.userHome().resolve(".ssh");
        if (Files.isDirectory(folder)) {
            try (var files = Files.newDirectoryStream(folder, "*.pub")) {
                for (var file : files) {
                    try {
                        keys.put(file, inFile(file));
                    } catch (BadInput _) {
                        // Not a key that the user asked for; it is just not offered.
                    }
                }
            }
        }
        return keys;
    }

    private static List<String> inFile(Path file) {
        var lines = TextFile.read(file).lines().map(String::strip).toList();
        return IntStream.range(0, lines.size())
                .filter(index ->
                        !lines.get(index).isEmpty() && !lines.get(index).startsWith("#"))
                .mapToObj(index -> checked(lines.get(index), file + ":" + (index + 1)))
                .toList();
    }

    private static String checked(String line, String where) {
        if (line.contains("PRIVATE KEY") || line.startsWith("PuTTY-User-Key")) {
            throw new BadInput(where + ": this is a private key, which must stay with you", FIX);
        }
        var key = LINE.matcher(line);
        if (!key.matches()
                || !isWhole(key.group(1), key.group(2))
                || key.group(1).contains("-cert-")) {
            throw new BadInput(where + ": this is not a whole OpenSSH public key", FIX);
        }
        return StringUtils.normalizeSpace(line);
    }

    // A key is a row of fields, each after its length, of which the first repeats its type.
    private static boolean isWhole(String type, String base64) {
        try {
            var blob = ByteBuffer.wrap(Base64.getDecoder().decode(base64));
            boolean named = Fields.text(blob, 4, blob.getInt(0), US_ASCII).equals(type);
            int fields = 0;
            for (; blob.hasRemaining(); fields++) {
                blob.position(Math.addExact(Math.toIntExact(Integer.toUnsignedLong(blob.getInt())), blob.position()));
            }
            return named && fields >= 2;
        } catch (IllegalArgumentException
                | IndexOutOfBoundsException
                | BufferUnderflowException
                | ArithmeticException _) {
            return false;
        }
    }
}
