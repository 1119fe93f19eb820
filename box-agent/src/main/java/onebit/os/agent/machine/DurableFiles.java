package onebit.os.agent.machine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;

/** Changes to files that happen whole or not at all, and are on the disk when the method returns. */
public final class DurableFiles {
    public static final String PRIVATE = "rw-------";
    public static final String PUBLIC = "rw-r--r--";

    private DurableFiles() {}

    /** Empty when there is no such file. */
    public static Optional<String> read(Path file) throws IOException {
        try {
            return Optional.of(new String(Files.readAllBytes(file), UTF_8));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    /** Makes the folders above it too. */
    public static void write(Path file, String text, String mode) throws IOException {
        var temporary = temporaryFor(file);
        try {
            Files.createFile(temporary, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode)));
            Files.write(temporary, text.getBytes(UTF_8));
            AtomicFile.flush(temporary);
            rename(temporary, file);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    public static void link(Path link, String target) throws IOException {
        rename(Files.createSymbolicLink(temporaryFor(link), link.getFileSystem().getPath(target)), link);
    }

    /** Replaces a file that is there. */
    public static void rename(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        AtomicFile.flush(folderOf(to));
    }

    /** A file or link that is not there is fine. It needs no free space. */
    public static void delete(Path file) throws IOException {
        if (Files.deleteIfExists(file)) {
            AtomicFile.flush(folderOf(file));
        }
    }

    /** Not at once: a power cut can leave a part of the folder. */
    public static void deleteTree(Path folder) throws IOException {
        if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
            for (var entry : Io.list(folder)) {
                deleteTree(entry);
            }
        }
        delete(folder);
    }

    /** What a folder holds, without the temporary files that a power cut has left. */
    public static List<Path> list(Path folder) throws IOException {
        return Io.list(folder).stream()
                .filter(entry -> !nameOf(entry).startsWith("."))
                .toList();
    }

    public static String nameOf(Path file) {
        return String.valueOf(file.getFileName());
    }

    // The dot hides the file from the other slot's version. The name is fixed, so that leftovers do not pile up.
    private static Path temporaryFor(Path file) throws IOException {
        var temporary = Files.createDirectories(folderOf(file)).resolve("." + nameOf(file) + ".new");
        Files.deleteIfExists(temporary);
        return temporary;
    }

    private static Path folderOf(Path file) {
        return requireNonNull(file.getParent());
    }
}
