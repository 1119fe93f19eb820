package onebit.os.release.gate;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Sha256;
import onebit.os.base.TextFile;
import org.apache.commons.lang3.StringUtils;

/** The gate's manifest: the SHA-256 of each model and base, as sha256sum writes it. People keep it by hand too. */
record ChecksumList(Path file) {
    /** Why a model or base must not be used, if there is a reason. */
    Optional<String> faultOf(Path listed) throws IOException {
        if (!Files.isRegularFile(listed)) {
            return Optional.of("there is no " + listed);
        }
        if (!lists(listed)) {
            return Optional.of("the manifest does not list " + listed.getFileName());
        }
        return hashesOf(listed).contains(Sha256.of(listed))
                ? Optional.empty()
                : Optional.of(listed.getFileName() + " does not match the manifest");
    }

    boolean lists(Path listed) {
        return !hashesOf(listed).isEmpty();
    }

    /** Adds or replaces one line, with a path that {@code sha256sum --check} finds from the manifest's folder. */
    void record(Path listed, Sha256 sha256) throws IOException {
        var path = file.toAbsolutePath()
                .normalize()
                .resolveSibling("")
                .relativize(listed.toAbsolutePath().normalize())
                .toString();
        AtomicFile.writeString(
                file,
                Stream.concat(
                                lines().filter(line -> !names(line, "(\\./)?" + Pattern.quote(path))),
                                Stream.of(sha256 + "  " + path))
                        .collect(joining("\n", "", "\n")));
    }

    // By the file's name alone, since sha256sum may have run in any folder.
    private List<Sha256> hashesOf(Path listed) {
        return lines().filter(line -> names(line, "(.*/)?" + Pattern.quote(String.valueOf(listed.getFileName()))))
                .flatMap(line -> Sha256.parse(StringUtils.left(line, 64)).stream())
                .toList();
    }

    private static boolean names(String line, String pathPattern) {
        return line.matches("\\S+\\s+\\*?" + pathPattern);
    }

    private Stream<String> lines() {
        return Files.exists(file) ? TextFile.read(file).lines().map(String::strip) : Stream.empty();
    }
}
