package onebit.os.debian;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Finds the Debian mirror among the host's apt sources. */
final class HostSources {
    private static final Pattern ONE_LINE = Pattern.compile(
            "(?m)^\\s*deb\\s+(?:\\[(?:.*signed-by=([^\\s\\]]+))?.*?\\]\\s*)?(\\S+)\\s+(\\S+)\\s+([^#\\n]*)");
    private static final String MIRROR_LIST = "mirror+file:";

    private record Source(String address, String suite, List<String> components, String signedBy) {
        /** Rules out vendors' repositories, which have their own keys, and the security archive's separate files. */
        boolean isDebian(boolean hostIsDebian) {
            return components.contains("main")
                    && !suite.contains("security")
                    && !suite.endsWith("/updates")
                    && (signedBy.contains("debian-archive-")
                            || (hostIsDebian && signedBy.isEmpty() && address.matches(".*[/.]debian([/.].*)?")));
        }
    }

    private HostSources() {}

    static Optional<String> debianMirror(Path root) throws IOException {
        boolean hostIsDebian =
                read(root.resolve("etc/os-release")).lines().anyMatch(line -> line.matches("ID=\"?debian\"?"));
        for (var source : sources(root.resolve("etc/apt"))) {
            var address = source.address();
            if (address.startsWith(MIRROR_LIST)) {
                var list = read(
                        root.resolve(address.substring(MIRROR_LIST.length()).replaceFirst("^/+", "")));
                address = Arrays.stream(StringUtils.split(list))
                        .filter(word -> word.startsWith("http"))
                        .findFirst()
                        .orElse("");
            }
            if (source.isDebian(hostIsDebian) && address.startsWith("http")) {
                return Optional.of(address);
            }
        }
        return Optional.empty();
    }

    private static List<Source> sources(Path apt) throws IOException {
        var files = new ArrayList<>(List.of(apt.resolve("sources.list")));
        if (Files.isDirectory(apt.resolve("sources.list.d"))) {
            try (var listing = Files.list(apt.resolve("sources.list.d"))) {
                // Prefer debian.sources to any other file that looks like a Debian source.
                files.addAll(listing.sorted(Comparator.comparing((Path file) -> !file.endsWith("debian.sources"))
                                .thenComparing(Path::toString))
                        .toList());
            }
        }
        var sources = new ArrayList<Source>();
        for (var file : files) {
            if (file.toString().endsWith(".list")) {
                ONE_LINE.matcher(read(file))
                        .results()
                        .map(HostSources::fromLine)
                        .forEach(sources::add);
            } else if (file.toString().endsWith(".sources")) {
                Stanza.all(read(file)).stream()
                        .filter(stanza -> !stanza.get("Enabled").equals("no"))
                        .flatMap(HostSources::fromStanza)
                        .forEach(sources::add);
            }
        }
        return sources;
    }

    private static Source fromLine(MatchResult line) {
        return new Source(
                line.group(2),
                line.group(3),
                List.of(StringUtils.split(line.group(4))),
                Objects.toString(line.group(1), ""));
    }

    private static Stream<Source> fromStanza(Stanza stanza) {
        return stanza.words("URIs").stream()
                .map(address ->
                        new Source(address, stanza.get("Suites"), stanza.words("Components"), stanza.get("Signed-By")));
    }

    private static String read(Path file) throws IOException {
        return Files.isRegularFile(file) && Files.isReadable(file) ? Files.readString(file, ISO_8859_1) : "";
    }
}
