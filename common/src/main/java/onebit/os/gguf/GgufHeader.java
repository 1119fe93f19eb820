package onebit.os.gguf;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.Malformed;

/**
 * The metadata at the start of a GGUF file.
 *
 * @param numbers the numeric values, and the length of each list that is not kept, such as the vocabulary
 * @param lists the numeric lists that are short enough to be per-layer values
 */
public record GgufHeader(
        Map<String, String> texts, Map<String, Long> numbers, Map<String, List<Long>> lists, Tensors tensors) {
    public static final long MAX_SIZE = 256 << 20;
    /** llama.cpp's own limit is 512. */
    public static final int MAX_LAYERS = 1024;

    private static final int MAX_KEYS = 65_536;
    private static final int MAX_LISTS = 64;
    private static final int STRING = 8;
    private static final int ARRAY = 9;
    /** The width of each type of value, by its number; 0 for strings and lists. */
    private static final int[] WIDTHS = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

    public static GgufHeader read(Path file) throws IOException {
        try (var in = Files.newInputStream(file)) {
            return read(in);
        }
    }

    /** A later part of a split model has tensors, and names no architecture. */
    public static GgufHeader read(InputStream file) throws IOException {
        var in = new GgufInput(file);
        return Malformed.guard("GGUF header", () -> {
            Malformed.unless(in.number(4) == GgufWriter.MAGIC, "it is not a GGUF file");
            long version = in.number(4);
            Malformed.unless(
                    version == 2 || version == 3,
                    "its GGUF version, %d, is not one that the engines read".formatted(version));
            long tensors = in.number(8);
            long keys = in.number(8);
            Malformed.unless(keys >= 0 && keys <= MAX_KEYS, "its GGUF header is damaged");
            var texts = new HashMap<String, String>();
            var numbers = new HashMap<String, Long>();
            var lists = new HashMap<String, List<Long>>();
            for (long index = 0; index < keys; index++) {
                var key = in.text();
                int type = (int) in.number(4);
                switch (type) {
                    case STRING -> texts.put(key, in.text());
                    case ARRAY -> readList(key, in, numbers, lists);
                    default -> numbers.put(key, in.number(WIDTHS[type]));
                }
            }
            long alignment = numbers.getOrDefault("general.alignment", 32L);
            return new GgufHeader(texts, numbers, lists, Tensors.read(in, tensors, alignment));
        });
    }

    /** With the tensors of another part of the same model. */
    public GgufHeader and(GgufHeader part) {
        return new GgufHeader(texts, numbers, lists, tensors.and(part.tensors));
    }

    public String architecture() {
        return texts.getOrDefault("general.architecture", "");
    }

    /** The context that the model was trained for, or 0. */
    public long contextLength() {
        return own("context_length", 0);
    }

    /** A number whose key starts with the architecture's name. */
    public long own(String key, long fallback) {
        return Math.max(0, numbers.getOrDefault(architecture() + "." + key, fallback));
    }

    /** As {@link #own(String, long)}, for a key that may have a number for each layer. */
    public long own(String key, int layer, long fallback) {
        return ownList(key)
                .map(list -> layer < list.size() ? Math.max(0, list.get(layer)) : 0)
                .orElseGet(() -> own(key, fallback));
    }

    public Optional<List<Long>> ownList(String key) {
        return Optional.ofNullable(lists.get(architecture() + "." + key));
    }

    private static void readList(String key, GgufInput in, Map<String, Long> numbers, Map<String, List<Long>> lists)
            throws IOException {
        int type = (int) in.number(4);
        long length = in.number(8);
        Malformed.unless(type != ARRAY, "its GGUF header has a list in a list");
        boolean kept =
                type != STRING && length <= MAX_LAYERS && lists.size() < MAX_LISTS && !key.startsWith("tokenizer.");
        var values = new ArrayList<Long>();
        for (long item = 0; item < length; item++) {
            if (type == STRING) {
                in.text();
            } else if (kept) {
                values.add(in.number(WIDTHS[type]));
            } else {
                in.number(WIDTHS[type]);
            }
        }
        if (kept) {
            lists.put(key, values);
        } else {
            numbers.put(key, length);
        }
    }
}
