package onebit.os.settings;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import org.apache.commons.lang3.StringUtils;

/** Text that holds SSH public keys: lines of authorized_keys, and blocks as RFC 4716 and PuTTYgen write them. */
public final class SshKeys {
    private static final String BEGIN = "---- BEGIN SSH2 PUBLIC KEY ----";
    private static final String END = "---- END SSH2 PUBLIC KEY ----";

    private SshKeys() {}

    /** Whether an entry of ssh_keys is a key, as opposed to a file's path. */
    static boolean isKey(String entry) {
        return entry.strip().matches("(?s)(.*\\s)?" + SshKey.TYPE + "\\s+AAAA.*|----.*|PuTTY-User-Key.*|.*\n.*");
    }

    /** Throws for the first key that is refused. {@code where} is the text's name. */
    public static List<SshKey> in(String text, String where) {
        return in(text, line -> where + ":" + line, refusal -> {
            throw refusal;
        });
    }

    /** The good keys. Each bad one goes to {@code refused}; {@code where} names a line, counted from 1. */
    static List<SshKey> in(String text, IntFunction<String> where, Consumer<BadInput> refused) {
        var lines = text.lines().map(String::strip).toList();
        var keys = new ArrayList<SshKey>();
        boolean empty = true;
        for (int next = 0; next < lines.size(); ) {
            int first = next++;
            var line = lines.get(first);
            if (line.isEmpty() || line.startsWith("#")) {
                continue;
            }
            empty = false;
            try {
                if (line.equals(BEGIN)) {
                    int length = lines.subList(next, lines.size()).indexOf(END);
                    next = length < 0 ? lines.size() : next + length + 1;
                    line = length < 0 ? "" : converted(lines.subList(first + 1, next - 1));
                } else if (line.contains("PRIVATE KEY") || line.startsWith("PuTTY-User-Key")) {
                    // Skips the rest, so that a private key gives one error and not one per line.
                    next = lines.size();
                }
                keys.add(SshKey.parse(line));
            } catch (BadInput e) {
                refused.accept(e.at(where.apply(first + 1)));
            }
        }
        if (empty) {
            refused.accept(new BadInput("there is no key in it", SshKey.FIX).at(where.apply(1)));
        }
        return keys;
    }

    /** The public keys in the user's ~/.ssh, by their files. */
    public static SortedMap<Path, List<SshKey>> ofUser() throws IOException {
        var keys = new TreeMap<Path, List<SshKey>>();
        for (var file : Io.list(Places.userHome().resolve(".ssh"))) {
            try {
                if (file.toString().endsWith(".pub")) {
                    keys.put(file, in(TextFile.read(file), file.toString()));
                }
            } catch (BadInput _) {
                // Not a key that the user asked for; it is just not offered.
            }
        }
        return keys;
    }

    public static String lines(List<SshKey> keys) {
        return keys.stream().map(SshKey::line).distinct().collect(joining("\n"));
    }

    // A header has a colon, and goes on in the next line after a backslash.
    private static String converted(List<String> block) {
        var comment = "";
        var body = new StringBuilder();
        for (var line : String.join("\n", block).replace("\\\n", "").lines().toList()) {
            if (line.matches("(?i)comment:.*")) {
                comment =
                        StringUtils.unwrap(StringUtils.substringAfter(line, ':').strip(), '"');
            } else if (!line.contains(":")) {
                body.append(line);
            }
        }
        return String.join(" ", SshKeyBlob.checkedType(SshKey.decode(body.toString())), body, comment);
    }
}
