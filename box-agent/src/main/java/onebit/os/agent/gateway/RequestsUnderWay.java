package onebit.os.agent.gateway;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Keeps a file for as long as any request is under way, by which the agent knows not to restart the box. */
final class RequestsUnderWay {
    private final Path file;
    private int count;

    RequestsUnderWay(Path file) throws IOException {
        this.file = file;
        Files.deleteIfExists(file);
    }

    synchronized void begin() throws IOException {
        if (count == 0) {
            Files.write(file, new byte[0]);
        }
        count++;
    }

    synchronized void end() throws IOException {
        if (--count == 0) {
            Files.deleteIfExists(file);
        }
    }
}
