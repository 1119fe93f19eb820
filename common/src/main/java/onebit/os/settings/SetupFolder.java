package onebit.os.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/** The files in the ESP's setup folder, under the names and in the encodings that Windows gives them. */
final class SetupFolder {
    private final List<Path> files;

    SetupFolder(Path folder) throws IOException {
        // macOS leaves hidden files beside each that it copies.
        files = Io.list(folder).stream()
                .filter(file -> Files.isRegularFile(file) && !fileName(file).startsWith("."))
                .toList();
    }

    static String fileName(Path file) {
        return String.valueOf(file.getFileName());
    }

    static String nameOf(Path file) {
        return plain(fileName(file));
    }

    // Windows hides file extensions, so people add a second one by mistake.
    private static String plain(String name) {
        return name.toLowerCase(Locale.ROOT)
                .replaceAll("[_ ]", "-")
                .replaceFirst("(\\.txt)+$", "")
                .replaceFirst("(\\.\\w+)\\1+$", "$1");
    }

    List<Path> waiting() {
        return files.stream()
                .filter(file ->
                        !nameOf(file).equals("readme") && !fileName(file).endsWith(SetupFiles.TAKEN))
                .toList();
    }

    /** The file that box.toml names. Its folder is ignored, since the path may be of the computer that it came from. */
    Path beside(String path) {
        var name = plain(FilenameUtils.getName(path.replace('\0', ' ')));
        // After a power cut, box.toml may be left with files that were already imported.
        return files.stream()
                .filter(file -> plain(Strings.CS.removeEnd(fileName(file), SetupFiles.TAKEN))
                        .equals(name))
                .findFirst()
                .orElseThrow(() -> new BadInput(
                        "there is no file %s beside it".formatted(StringUtils.abbreviate(name, 60)),
                        "copy it to setup/ too"));
    }

    static String text(Path file) {
        try (var in = BOMInputStream.builder()
                .setInputStream(Files.newInputStream(file))
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get()) {
            if (Files.size(file) > TextFile.MAX_SIZE) {
                throw new BadInput("it is larger than " + Text.size(TextFile.MAX_SIZE), "put only text files here");
            }
            return IOUtils.toString(in, Charsets.toCharset(in.getBOMCharsetName(), UTF_8));
        } catch (IOException e) {
            throw new BadInput("it cannot be read: " + IoErrors.reason(e), "copy it again", e);
        }
    }
}
