package onebit.os.debian;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Places;

/** Where Debian's files come from: a mirror if there is one, then the snapshot archive. */
public record Mirror(Optional<URI> primary, URI snapshots, boolean offline) {
    private static final String SNAPSHOTS = "https://snapshot.debian.org/archive/debian/";

    // The archive answers for any time with the last snapshot before it, and takes one about every six hours.
    private static final List<Integer> HOURS_AFTER_INDEX = List.of(3, 6, 12, 24, 48);

    public static Mirror choose(Optional<String> option, boolean offline) throws IOException {
        var named = option.or(() -> Places.variable("ONEBIT_OS_MIRROR"));
        return new Mirror(
                (named.isPresent() ? named : HostSources.debianMirror(Path.of("/"))).map(Mirror::folderAddress),
                folderAddress(Places.variable("ONEBIT_OS_SNAPSHOTS").orElse(SNAPSHOTS)),
                offline);
    }

    /** The addresses that may have a file which the index of {@code indexDate} named, best first. */
    public List<URI> sources(String path, Instant indexDate) {
        return Stream.concat(
                        primary.stream(),
                        HOURS_AFTER_INDEX.stream().map(hours -> snapshotAt(indexDate.plus(Duration.ofHours(hours)))))
                .map(archive -> file(archive, path))
                .toList();
    }

    URI snapshotAt(Instant time) {
        return snapshots.resolve(DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z/'", Locale.ROOT)
                .withZone(ZoneOffset.UTC)
                .format(time));
    }

    // Mirrors that are kept in object stores read a plus as a space.
    static URI file(URI archive, String path) {
        return archive.resolve(path.replace("%", "%25").replace("+", "%2B"));
    }

    private static URI folderAddress(String address) {
        var text = address.strip();
        if (!text.matches("https?://[\\w.~:@%\\[\\]-]+(/[\\w.~:@%+/-]*)?")) {
            throw new BadInput(
                    "'%s' is not the address of a Debian archive".formatted(address),
                    "give the http or https address of the folder that holds dists/ and pool/");
        }
        return URI.create(text.endsWith("/") ? text : text + "/");
    }
}
