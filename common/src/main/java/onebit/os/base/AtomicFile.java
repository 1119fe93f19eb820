package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOConsumer;

/** Writes a file under a temporary name and renames it, so that its old contents stay whole until then. */
public final class AtomicFile {
    private AtomicFile() {}

    public static void writeString(Path target, String text) throws IOException {
        write(target, file -> Files.writeString(file, text));
    }

    /** {@code writer} gets the path of an empty file in the target's folder. */
    public static void write(Path target, IOConsumer<Path> writer) throws IOException {
        var folder = requireNonNull(target.toAbsolutePath().getParent());
        var prefix = "." + target.getFileName() + ".part-";
        Files.createDirectories(folder);
        removeAbandoned(folder, prefix);
        var temporary =
                Files.createFile(folder.resolve(prefix + ProcessHandle.current().pid() + "-" + UUID.randomUUID()));
        try {
            writer.accept(temporary);
            flush(temporary);
            Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    public static void flush(Path file) throws IOException {
        try (var channel = FileChannel.open(file)) {
            channel.force(true);
        }
    }

    // A killed writer cannot clean up, and its file can be gigabytes.
    private static void removeAbandoned(Path folder, String prefix) throws IOException {
        var form = Pattern.compile(Pattern.quote(prefix) + "(\\d{1,18})-.*");
        try (var files = Files.newDirectoryStream(folder)) {
            for (var file : files) {
                var name = form.matcher(String.valueOf(file.getFileName()));
                if (name.matches()
                        && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()) {
                    Files.deleteIfExists(file);
                }
            }
        }
    }
}
