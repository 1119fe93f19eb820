package onebit.os.gguf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;

/** The metadata at the start of a GGUF file. Of a list of numbers only the sum is kept, and of other lists nothing. */
public record GgufHeader(Map<String, String> texts, Map<String, Long> numbers, Map<String, Long> sums) {
    public static final long MAX_SIZE = 256 << 20;

    private static final int MAX_KEYS = 65_536;
    private static final int MAX_KEPT_TEXT = 1024;
    private static final int STRING = 8;
    private static final int ARRAY = 9;
    /** The width of each type of value, by its number; 0 for strings and lists. */
    private static final int[] WIDTHS = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

    public static GgufHeader read(Path file) throws IOException {
        try (var in = Files.newInputStream(file)) {
            return read(in);
        }
    }

    public static GgufHeader read(InputStream file) throws IOException {
        var in = new DataInputStream(new BufferedInputStream(BoundedInputStream.builder()
                .setInputStream(file)
                .setMaxCount(MAX_SIZE)
                .get()));
        return Malformed.guard("GGUF header", () -> {
            Malformed.unless(number(in, 4) == GgufWriter.MAGIC, "it is not a GGUF file");
            long version = number(in, 4);
            Malformed.unless(
                    version == 2 || version == 3,
                    "its GGUF version, %d, is not one that the engines read".formatted(version));
            number(in, 8);
            long keys = number(in, 8);
            Malformed.unless(keys >= 0 && keys <= MAX_KEYS, "its GGUF header is damaged");
            var header = new GgufHeader(new HashMap<>(), new HashMap<>(), new HashMap<>());
            for (long key = 0; key < keys; key++) {
                header.readValue(text(in), (int) number(in, 4), in);
            }
            Malformed.unless(
                    header.architecture().matches("[\\w.-]+"),
                    "it names no architecture; if the model is split, give its first part");
            return header;
        });
    }

    public String architecture() {
        return texts.getOrDefault("general.architecture", "");
    }

    /** The context that the model was trained for, or 0. */
    public long contextLength() {
        return own("context_length", 0);
    }

    /** The size of a 16-bit key and value cache. For a model with sliding windows the real one is smaller. */
    public long cacheBytes(long context) {
        long layers = Math.ceilDiv(own("block_count", 0), Math.max(1, own("full_attention_interval", 1)));
        long heads = own("attention.head_count", 0);
        long headWidth = own("embedding_length", 0) / Math.max(1, heads);
        long cachedHeads = sums.getOrDefault(
                architecture() + ".attention.head_count_kv", layers * own("attention.head_count_kv", heads));
        return 2
                * context
                * cachedHeads
                * (own("attention.key_length", headWidth) + own("attention.value_length", headWidth));
    }

    private long own(String key, long fallback) {
        return numbers.getOrDefault(architecture() + "." + key, fallback);
    }

    private void readValue(String key, int type, DataInputStream in) throws IOException {
        switch (type) {
            case STRING -> texts.put(key, text(in));
            case ARRAY -> readList(key, (int) number(in, 4), number(in, 8), in);
            default -> numbers.put(key, number(in, WIDTHS[type]));
        }
    }

    private void readList(String key, int type, long length, DataInputStream in) throws IOException {
        Malformed.unless(type != ARRAY, "its GGUF header has a list in a list");
        long sum = 0;
        for (long item = 0; item < length; item++) {
            if (type == STRING) {
                text(in);
            } else {
                sum += number(in, WIDTHS[type]);
            }
        }
        sums.put(key, sum);
    }

    private static String text(DataInputStream in) throws IOException {
        long length = number(in, 8);
        var start = new byte[Math.toIntExact(Math.min(length, MAX_KEPT_TEXT))];
        in.readFully(start);
        IOUtils.skipFully(in, length - start.length);
        return new String(start, UTF_8);
    }

    private static long number(DataInputStream in, int width) throws IOException {
        var bytes = new byte[Long.BYTES];
        in.readFully(bytes, 0, width);
        return Io.littleEndian(bytes).getLong();
    }
}
