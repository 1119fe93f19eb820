package onebit.os.crypto;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.base.Sha256;

/** A SHA256SUMS file, in the format of sha256sum. */
public record Checksums(SortedMap<String, Sha256> files) {
    public static final String NAME = "SHA256SUMS";
    public static final String SIGNATURE = "SHA256SUMS.gpg";

    private static final Pattern LINE = Pattern.compile("(?m)^(" + Sha256.FORM + ") [ *](\\w[\\w.~+-]*)$");

    public static Checksums parse(String text) {
        var files = new TreeMap<String, Sha256>();
        LINE.matcher(text).results().forEach(line -> files.put(line.group(2), new Sha256(line.group(1))));
        return new Checksums(files);
    }

    public static Checksums of(Path folder) throws IOException {
        var files = new TreeMap<String, Sha256>();
        try (var listing = Files.newDirectoryStream(folder)) {
            for (var file : listing) {
                files.put(String.valueOf(file.getFileName()), Sha256.of(file));
            }
        }
        return new Checksums(files);
    }

    /** The listed names with this ending. */
    public List<String> ending(String ending) {
        return files.keySet().stream().filter(name -> name.endsWith(ending)).toList();
    }

    public String text() {
        return files.entrySet().stream()
                .map(file -> file.getValue() + " *" + file.getKey() + "\n")
                .collect(joining());
    }
}
