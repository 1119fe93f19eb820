package onebit.os.gguf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import onebit.os.base.Io;
import onebit.os.base.Malformed;

/** Reads the numbers and texts of a GGUF header, and counts its bytes. */
final class GgufInput {
    private static final int MAX_KEPT_TEXT = 1024;

    private final InputStream in;
    private long position;

    GgufInput(InputStream file) {
        in = new BufferedInputStream(file);
    }

    long position() {
        return position;
    }

    long number(int width) throws IOException {
        var bytes = new byte[Long.BYTES];
        read(bytes, width);
        return Io.littleEndian(bytes).getLong();
    }

    /** Reads a string. Only the start of a long string is kept. */
    String text() throws IOException {
        long length = number(8);
        Malformed.unless(length >= 0 && length <= GgufHeader.MAX_SIZE, "its GGUF header is damaged");
        var start = new byte[(int) Math.min(length, MAX_KEPT_TEXT)];
        read(start, start.length);
        advance(length - start.length);
        in.skipNBytes(length - start.length);
        return new String(start, UTF_8);
    }

    private void read(byte[] bytes, int count) throws IOException {
        advance(count);
        if (in.readNBytes(bytes, 0, count) < count) {
            throw new EOFException();
        }
    }

    private void advance(long count) throws Malformed {
        position += count;
        Malformed.unless(position <= GgufHeader.MAX_SIZE, "its GGUF header is too large");
    }
}
