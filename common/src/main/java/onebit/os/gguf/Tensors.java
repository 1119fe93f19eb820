package onebit.os.gguf;

import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import onebit.os.base.Io;
import onebit.os.base.Malformed;

/**
 * A summary of a GGUF file's list of tensors.
 *
 * @param bytes by name. The number of a block is left out, so that "blk.attn_q.weight" stands for all of them. A tensor
 *     of a type that {@link TensorType} lacks counts as one byte.
 * @param types ggml's numbers
 * @param widths every size that a tensor has in any dimension
 * @param fileSize the minimum size of a complete file
 */
public record Tensors(Map<String, Long> bytes, Set<Integer> types, Set<Long> widths, long fileSize) {
    private static final int MAX_COUNT = 1 << 20;
    private static final int MAX_DIMENSIONS = 4;
    private static final int MAX_NAME = 128;
    /** Keeps the summary small whatever the file holds. Real models have well under a hundred of each. */
    private static final int MAX_KEPT = 512;

    private static final long MAX_BYTES = 1L << 42;
    private static final Pattern BLOCK_NUMBER = Pattern.compile("\\.\\d+(?=\\.)");

    static Tensors read(GgufInput in, long count, long alignment) throws IOException {
        requireSound(count >= 0 && count <= MAX_COUNT && alignment > 0 && alignment <= MAX_COUNT);
        var bytes = new HashMap<String, Long>();
        var types = new HashSet<Integer>();
        var widths = new HashSet<Long>();
        long end = 0;
        for (long tensor = 0; tensor < count; tensor++) {
            var name = BLOCK_NUMBER.matcher(in.text()).replaceAll("");
            long dimensions = in.number(4);
            requireSound(dimensions <= MAX_DIMENSIONS && name.length() <= MAX_NAME);
            double values = 1;
            for (long dimension = 0; dimension < dimensions; dimension++) {
                long width = in.number(8);
                values *= (double) width;
                keep(widths, width);
            }
            int type = (int) in.number(4);
            long offset = in.number(8);
            long size = (long)
                    (TensorType.numbered(type).isPresent()
                            ? values * TensorType.numbered(type).orElseThrow().bytesPerValue()
                            : Math.min(values, 1));
            requireSound(size >= 0 && size <= MAX_BYTES && offset >= 0 && offset <= MAX_BYTES);
            keep(types, type);
            if (bytes.size() < MAX_KEPT || bytes.containsKey(name)) {
                bytes.merge(name, size, Long::sum);
            }
            end = Math.max(end, offset + size);
        }
        return new Tensors(bytes, types, widths, end == 0 ? in.position() : Io.roundUp(in.position(), alignment) + end);
    }

    /** Together with those of another part of a split model. */
    public Tensors and(Tensors other) {
        var all = new Tensors(new HashMap<>(bytes), new HashSet<>(types), new HashSet<>(widths), fileSize);
        other.bytes.forEach((name, size) -> {
            if (all.bytes.size() < MAX_KEPT || all.bytes.containsKey(name)) {
                all.bytes.merge(name, size, Long::sum);
            }
        });
        other.types.forEach(type -> keep(all.types, type));
        other.widths.forEach(width -> keep(all.widths, width));
        return all;
    }

    public boolean has(String prefix) {
        return bytes.keySet().stream().anyMatch(name -> name.startsWith(prefix));
    }

    private static <T> void keep(Set<T> kept, T value) {
        if (kept.size() < MAX_KEPT) {
            kept.add(value);
        }
    }

    private static void requireSound(boolean condition) throws Malformed {
        Malformed.unless(condition, "its list of tensors is damaged");
    }
}
