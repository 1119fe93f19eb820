package onebit.os.base;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Checks a folder for results before the work that makes them. */
public final class OutputFolder {
    private OutputFolder() {}

    /** Makes the folder if need be. Only a real write shows a read-only mount or a full disk. */
    public static void requireWritable(Path folder) {
        try {
            Files.createDirectories(folder);
            var probe = Files.createTempFile(folder, ".", "");
            try {
                Files.write(probe, new byte[1]);
            } finally {
                Files.delete(probe);
            }
        } catch (IOException e) {
            throw new BadInput(
                    "cannot write to the folder %s: %s".formatted(folder, IoErrors.reason(e)),
                    "make it writable, or name another with -o",
                    e);
        }
    }
}
