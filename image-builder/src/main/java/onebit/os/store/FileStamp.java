package onebit.os.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.TreeMap;
import onebit.os.base.ValueHash;

/** Text that changes whenever a file does, found without reading it. */
public final class FileStamp {
    private FileStamp() {}

    public static String of(Path file) throws IOException {
        var about = new TreeMap<>(Files.readAttributes(file, "unix:dev,ino,size,lastModifiedTime,ctime"));
        about.replaceAll((_, value) -> value instanceof FileTime time ? time.toInstant() : value);
        return ValueHash.of(about).hex();
    }
}
