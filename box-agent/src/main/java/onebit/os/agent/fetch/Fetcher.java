package onebit.os.agent.fetch;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.Quantisation;

/**
 * Everything that reads from a server or parses a model's file, and so must not run as root. It writes no file: the
 * agent stores the bytes, and checks them itself. A temporary failure is a {@link TryLater}.
 */
public interface Fetcher {
    /**
     * What a server is about to send.
     *
     * @param start where in the file the bytes begin: 0 when the server cannot go on from the middle
     * @param size of the whole file, if the server gave it
     */
    record Extent(long start, Optional<Long> size) {}

    /** The bytes may end early, with or without an exception. */
    record Body(Extent extent, InputStream bytes) implements Closeable {
        @Override
        public void close() throws IOException {
            bytes.close();
        }
    }

    NewModel find(ModelSource source) throws IOException;

    /** The source must start with hf:. */
    List<Quantisation> quantisations(ModelSource source) throws IOException;

    Body open(URI address, Map<String, String> headers, long from) throws IOException;

    /** The file must be world-readable. */
    GgufHeader header(Path file) throws IOException;
}
