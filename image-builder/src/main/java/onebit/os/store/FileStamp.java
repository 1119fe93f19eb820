package onebit.os.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeMap;

/** Text that changes whenever a file does, found without reading it. */
public final class FileStamp {
    private FileStamp() {}

    public static String of(Path file) throws IOException {
        return new TreeMap<>(Files.readAttributes(file, "unix:dev,ino,size,lastModifiedTime,ctime")).toString();
    }
}
