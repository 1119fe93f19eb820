package onebit.os.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.zip.InflaterInputStream;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.tree.Content;

/** Finds which AMD GPUs a file has compiled code for. */
public final class GpuCode {
    /** Matches an offload bundle's entry or a code object's own note, but not a mere mention of a target. */
    private static final Pattern TARGET = Pattern.compile(
            "(?s)(?:hip(?:v\\d)?-|amdhsa\\.target.{1,2})amdgcn-amd-amdhsa--?(gfx\\d+(?:-\\d+)?-generic|gfx[0-9a-f]{3,4})");

    private static final String COMPRESSED_BUNDLE = "CCOB";
    private static final List<Integer> HEADER_SIZE_BY_VERSION = List.of(0, 20, 24, 32);
    /** A bundle lists its entries first. */
    private static final int LISTING_SIZE = 16 << 10;

    private GpuCode() {}

    public static SortedSet<String> targetsIn(Content file) throws IOException {
        var targets = new TreeSet<String>();
        Chunks.forEach(file, chunk -> {
            addTargets(chunk, targets);
            for (int at = chunk.indexOf(COMPRESSED_BUNDLE); at >= 0; at = chunk.indexOf(COMPRESSED_BUNDLE, at + 1)) {
                addTargets(listing(chunk.substring(at, Math.min(chunk.length(), at + Chunks.OVERLAP))), targets);
            }
        });
        return targets;
    }

    private static void addTargets(String bytes, Set<String> targets) {
        if (bytes.contains("amdgcn-amd-amdhsa")) {
            // A match at the very end may be cut short; the next chunk has it whole.
            TARGET.matcher(bytes)
                    .results()
                    .filter(match -> match.end() < bytes.length())
                    .forEach(match -> targets.add(match.group(1)));
        }
    }

    private static String listing(String bundle) {
        var bytes = bundle.getBytes(ISO_8859_1);
        int version = bytes.length > 32 ? Fields.u16(Io.littleEndian(bytes), 4) : 0;
        if (version < 1 || version >= HEADER_SIZE_BY_VERSION.size()) {
            return "";
        }
        var packed = new ByteArrayInputStream(bytes, HEADER_SIZE_BY_VERSION.get(version), bytes.length);
        var plain = new ByteArrayOutputStream();
        try (var in =
                bytes[6] == 0 ? new InflaterInputStream(packed) : new com.github.luben.zstd.ZstdInputStream(packed)) {
            for (int next; plain.size() < LISTING_SIZE && (next = in.read()) >= 0; ) {
                plain.write(next);
            }
        } catch (IOException _) {
            // Either other bytes follow a short bundle, or "CCOB" occurred by chance and this is not a bundle.
        }
        return plain.toString(ISO_8859_1);
    }
}
