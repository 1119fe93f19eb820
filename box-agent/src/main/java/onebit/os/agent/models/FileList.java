package onebit.os.agent.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.api.ModelFile;
import onebit.os.base.Http;
import onebit.os.base.Sha256;

/**
 * The file "files" of an incomplete model, which says what the partial files are parts of. Each line has a SHA-256, a
 * size, a name and an address, with a dash for what is not known. Older versions write and compare the same lines.
 */
final class FileList {
    static final String FILE = "files";
    private static final String UNKNOWN = "-";

    private FileList() {}

    record Line(Optional<String> sha256, Optional<Long> size, String name, Optional<URI> address) {
        static Line of(ModelFile file) {
            return new Line(file.sha256(), Optional.of(file.size()), file.name(), file.address());
        }

        // With no hash, only the address can tell two files of one size apart.
        private String identity() {
            return new Line(sha256, size, name, address.filter(_ -> sha256.isEmpty())).text();
        }

        private String text() {
            return String.join(
                    " ",
                    sha256.orElse(UNKNOWN),
                    size.map(String::valueOf).orElse(UNKNOWN),
                    name,
                    address.map(FileList::withoutSecrets).orElse(UNKNOWN));
        }
    }

    static void write(ModelFolder folder, List<ModelFile> files) throws IOException {
        DurableFiles.write(
                folder.resolve(FILE),
                files.stream().map(file -> Line.of(file).text() + "\n").collect(joining()),
                DurableFiles.PRIVATE);
    }

    /** Empty when it is missing or damaged. */
    static List<Line> read(ModelFolder folder) throws IOException {
        try {
            return folder.lines(FILE).stream()
                    .map(line -> line.split(" ", 4))
                    .map(fields -> new Line(
                            known(fields[0]),
                            known(fields[1]).map(Long::valueOf),
                            fields[2],
                            known(fields[3]).map(URI::create)))
                    .toList();
        } catch (IllegalArgumentException | ArrayIndexOutOfBoundsException _) {
            return List.of();
        }
    }

    private static List<String> identities(Stream<Line> lines) {
        return lines.map(Line::identity).toList();
    }

    static boolean isOf(ModelFolder folder, List<ModelFile> files) throws IOException {
        return identities(read(folder).stream())
                .equals(identities(files.stream().map(Line::of)));
    }

    static boolean lists(ModelFolder folder, ModelFile file) throws IOException {
        return identities(read(folder).stream()).contains(Line.of(file).identity());
    }

    private static Optional<String> known(String field) {
        return Optional.of(field).filter(text -> !text.equals(UNKNOWN));
    }

    // The query is hashed, not dropped: it can hold a secret signature, but it can also identify the file.
    private static String withoutSecrets(URI address) {
        var query = address.getRawQuery();
        return Http.shown(URI.create(address.toASCIIString()))
                + (query == null ? "" : "#" + Sha256.of(query.getBytes(UTF_8)));
    }
}
