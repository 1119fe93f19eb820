package onebit.os.base;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Objects;

/** The JDK's file errors in plain words. Several carry nothing but the path. */
public final class IoErrors {
    private IoErrors() {}

    public static String reason(IOException e) {
        return switch (e) {
            case AccessDeniedException _ -> "permission denied";
            case NoSuchFileException _ -> "no such file or folder";
            case FileAlreadyExistsException _, NotDirectoryException _ -> "a file is in the way";
            case FileSystemException other when other.getReason() != null -> other.getReason();
            default -> Objects.toString(e.getMessage(), e.toString());
        };
    }

    public static boolean isDiskFull(IOException e) {
        return reason(e).contains("No space left") || reason(e).contains("quota");
    }

    public static Failed asFailure(IOException e) {
        var reason = reason(e);
        var problem = e instanceof FileSystemException named ? named.getFile() + ": " + reason : reason;
        return new Failed(
                problem,
                isDiskFull(e)
                        ? "free some space for the output and for the cache, %s".formatted(Places.cache())
                        : "check the path and its permissions, then run the command again",
                e);
    }
}
