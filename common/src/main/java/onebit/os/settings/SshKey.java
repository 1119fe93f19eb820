package onebit.os.settings;

import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import org.apache.commons.lang3.StringUtils;

/**
 * One line of authorized_keys that the image's sshd takes.
 *
 * @param fingerprint as ssh-keygen -l prints it
 * @param options empty, or such as from="10.0.0.0/8",no-pty
 */
public record SshKey(String line, String type, String fingerprint, String comment, String options) {
    static final String FIX = "give a public key, one line such as \"ssh-ed25519 AAAA...\", or a .pub file";
    static final String TYPE = "(?:ssh|ecdsa|sk|rsa-sha2)-\\S+";
    private static final Pattern LINE = Pattern.compile(
            "(?:((?:[^\\s\"]++|" + SshKeyOptions.QUOTED + ")++)\\s+)??(" + TYPE + ")\\s+(\\S+)\\s*([\\P{Cc}\\t]*)");
    private static final int MAX_LINE = 8192;

    /** Error messages never quote the line, which may be part of a private key. */
    public static SshKey parse(String text) {
        if (text.contains("PRIVATE KEY") || text.startsWith("PuTTY-User-Key")) {
            throw new BadInput("this is a private key, which must stay with you", FIX);
        }
        var parts = LINE.matcher(text.strip());
        if (text.length() > MAX_LINE || !parts.matches()) {
            throw notWhole();
        }
        var options = Objects.toString(parts.group(1), "");
        var blob = decode(parts.group(3));
        var type = SshKeyBlob.checkedType(blob);
        if (!type.equals(parts.group(2).replaceFirst("^rsa-sha2-(256|512)$", "ssh-rsa"))) {
            throw notWhole();
        }
        SshKeyOptions.check(options);
        var comment = StringUtils.normalizeSpace(parts.group(4));
        return new SshKey(
                String.join(" ", options, type, parts.group(3), comment).strip(),
                type,
                "SHA256:"
                        + Base64.getEncoder()
                                .withoutPadding()
                                .encodeToString(Sha256.of(blob).bytes()),
                comment,
                options);
    }

    /** Empty for a line that sshd would skip. */
    public static Optional<SshKey> ifValid(String text) {
        try {
            return Optional.of(parse(text));
        } catch (BadInput _) {
            return Optional.empty();
        }
    }

    public String summary() {
        return StringUtils.normalizeSpace(String.join(" ", fingerprint, type, comment, options));
    }

    static byte[] decode(String base64) {
        try {
            // Java would take it without its padding, and OpenSSH does not.
            if (base64.length() % 4 == 0) {
                return Base64.getDecoder().decode(base64);
            }
        } catch (IllegalArgumentException _) {
            // The message below covers this too.
        }
        throw notWhole();
    }

    static BadInput notWhole() {
        return new BadInput("this is not a whole OpenSSH public key", FIX);
    }
}
