package onebit.os.bump;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import onebit.os.base.AtomicFile;

/** One file that a bump rewrites. */
record Edit(String path, boolean isNew, String before, String after) {
    static Edit of(Path file, String text) throws IOException {
        boolean isNew = Files.notExists(file);
        return new Edit(file.toAbsolutePath().toString(), isNew, isNew ? "" : Files.readString(file), text);
    }

    Path file() {
        return Path.of(path);
    }

    void make() throws IOException {
        AtomicFile.writeString(file(), after);
    }

    /** Whether the file has exactly this edit's text. False if the user has changed it since. */
    boolean isInPlace() throws IOException {
        return Files.exists(file()) && Arrays.equals(Files.readAllBytes(file()), after.getBytes(UTF_8));
    }

    void undo() throws IOException {
        if (isNew) {
            Files.delete(file());
        } else {
            AtomicFile.writeString(file(), before);
        }
    }
}
