package onebit.os.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.function.Consumer;
import onebit.os.tree.Content;
import org.apache.commons.lang3.StringUtils;

/** A file of any size as pieces of text to search, one character for each byte. */
public final class Chunks {
    /** Any text up to this length is entirely within at least one piece. */
    public static final int OVERLAP = 256 << 10;

    private static final int SIZE = 8 << 20;

    private Chunks() {}

    public static void forEach(Content file, Consumer<String> search) throws IOException {
        try (var in = file.open()) {
            var carried = "";
            for (var bytes = in.readNBytes(SIZE); bytes.length > 0; bytes = in.readNBytes(SIZE)) {
                var chunk = carried + new String(bytes, ISO_8859_1);
                search.accept(chunk);
                carried = StringUtils.right(chunk, OVERLAP);
            }
        }
    }
}
