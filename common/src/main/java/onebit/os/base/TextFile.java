package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Text files that users write: UTF-8, with or without a byte order mark. */
public final class TextFile {
    public static final int MAX_SIZE = 4 << 20;

    private TextFile() {}

    public static String read(Path file) {
        try (var in = Files.newInputStream(file)) {
            var bytes = in.readNBytes(MAX_SIZE + 1);
            if (bytes.length > MAX_SIZE) {
                throw new BadInput(
                        "%s is larger than %s".formatted(file, Text.size(MAX_SIZE)),
                        "check that this is the right file");
            }
            return decode(file, bytes);
        } catch (IOException e) {
            throw new BadInput("cannot read %s: %s".formatted(file, IoErrors.reason(e)), "check the path", e);
        }
    }

    /** {@code file} is only for the message. */
    public static String decode(Path file, byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString().replaceFirst("^\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw new BadInput(file + " is not UTF-8 text", "save it as UTF-8", e);
        }
    }
}
