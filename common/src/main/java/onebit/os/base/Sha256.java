package onebit.os.base;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/** A SHA-256 digest, as 64 lower-case hex digits. */
public record Sha256(String hex) {
    public static final Pattern FORM = Pattern.compile("[0-9a-f]{64}");

    public static Optional<Sha256> parse(String text) {
        return Optional.of(text.strip().toLowerCase(Locale.ROOT))
                .filter(FORM.asMatchPredicate())
                .map(Sha256::new);
    }

    public static MessageDigest newDigest() {
        return DigestUtils.getSha256Digest();
    }

    public static Sha256 finish(MessageDigest digest) {
        return new Sha256(HexFormat.of().formatHex(digest.digest()));
    }

    public static Sha256 of(byte[] bytes) {
        return new Sha256(HexFormat.of().formatHex(newDigest().digest(bytes)));
    }

    public static Sha256 of(Path file) throws IOException {
        try (var in = Files.newInputStream(file)) {
            return of(in);
        }
    }

    public static Sha256 of(InputStream in) throws IOException {
        var digest = newDigest();
        Io.copy(in, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        return finish(digest);
    }

    public byte[] bytes() {
        return HexFormat.of().parseHex(hex);
    }

    @Override
    public String toString() {
        return hex;
    }
}
