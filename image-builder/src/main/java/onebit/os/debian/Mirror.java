package onebit.os.debian;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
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
import onebit.os.base.Http;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import org.apache.commons.lang3.StringUtils;

/**
 * Where Debian's files come from.
 *
 * @param archives the mirrors, best first
 * @param byHash folders, here or on the web, whose files are named by their SHA-256
 */
public record Mirror(List<URI> archives, URI snapshots, List<URI> byHash, boolean offline, List<URI> securityArchives) {
    /** Where the security archive, and no other, keeps its packages. */
    private static final String SECURITY_POOL = "pool/updates/";

    private static final String SECURITY = "https://security.debian.org/debian-security/";
    private static final String BESIDE = "../debian-security/";

    private static final String SNAPSHOTS = "https://snapshot.debian.org/archive/debian/";

    /**
     * From Debian's list of mirrors, https://www.debian.org/mirror/list, which gives them with http. Every file is
     * checked against the lock or Debian's signature.
     */
    private static final String PUBLIC_MIRRORS = """
            http://ftp.us.debian.org/debian/
            http://ftp.de.debian.org/debian/
            http://debian.csail.mit.edu/debian/
            http://debian.ethz.ch/debian/
            """;

    // For any time, the snapshot archive serves the last snapshot before it. It takes one about every six hours.
    private static final List<Integer> HOURS_AFTER_INDEX = List.of(3, 6, 12, 24, 48);

    public Mirror(Optional<URI> archive, URI snapshots, boolean offline) {
        this(archive.stream().toList(), snapshots, List.of(), offline);
    }

    public Mirror(List<URI> archives, URI snapshots, List<URI> byHash, boolean offline) {
        this(
                archives,
                snapshots,
                byHash,
                offline,
                archives.stream().map(one -> one.resolve(BESIDE)).toList());
    }

    public static Mirror choose(Optional<String> option, boolean offline) throws IOException {
        var named = option.or(() -> Places.variable("ONEBIT_OS_MIRROR"));
        var archives = (named.isPresent() ? named : HostSources.debianMirror(Path.of("/")))
                .map(Stream::of)
                .orElseGet(() -> Stream.of(StringUtils.split(
                        Places.variable("ONEBIT_OS_PUBLIC_MIRRORS").orElse(PUBLIC_MIRRORS))))
                .map(Mirror::folderAddress)
                .toList();
        // A caching proxy serves the security archive beside the main one, but a public mirror may not have it.
        var security = Places.variable("ONEBIT_OS_SECURITY_MIRROR")
                .map(address -> Stream.of(folderAddress(address)))
                .orElseGet(() -> Stream.concat(
                        archives.stream().limit(1).map(one -> one.resolve(BESIDE)), Stream.of(URI.create(SECURITY))));
        var byHash = Stream.concat(
                Places.callersCache().stream()
                        .map(cache -> cache.resolve("downloads"))
                        .filter(Files::isDirectory)
                        .map(Path::toUri),
                Places.variable("ONEBIT_OS_FILES").stream().map(Mirror::folderOfFiles));
        return new Mirror(
                archives,
                folderAddress(Places.variable("ONEBIT_OS_SNAPSHOTS").orElse(SNAPSHOTS)),
                byHash.toList(),
                offline,
                security.toList());
    }

    /** This mirror's counterpart for Debian's security archive. */
    Mirror security() {
        return new Mirror(securityArchives, snapshots.resolve(BESIDE), byHash, offline, securityArchives);
    }

    public Optional<URI> primary() {
        return archives.stream().findFirst();
    }

    /** The addresses that may have a file which the index of {@code indexDate} named, best first. */
    public List<URI> sources(String path, Instant indexDate) {
        var own = path.startsWith(SECURITY_POOL) ? security() : this;
        return Stream.concat(
                        own.archives.stream(),
                        HOURS_AFTER_INDEX.stream()
                                .map(hours -> own.snapshotAt(indexDate.plus(Duration.ofHours(hours)))))
                .map(archive -> file(archive, path))
                .toList();
    }

    /** Like the overload above, with the by-hash folders first. Offline, it gives only files on this host. */
    List<URI> sources(String path, Instant indexDate, Sha256 sha256) {
        return Stream.concat(
                        byHash.stream().map(folder -> folder.resolve(sha256.hex())), sources(path, indexDate).stream())
                .filter(source -> "file".equals(source.getScheme()) ? Files.exists(Path.of(source)) : !offline)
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

    private static URI folderOfFiles(String place) {
        if (place.strip().matches("(?i)https?://.*")) {
            return Http.address(place.strip().replaceFirst("/*$", "/"));
        }
        var folder = Places.resolve(Path.of("").toAbsolutePath(), place);
        if (!Files.isDirectory(folder)) {
            throw new BadInput(
                    "ONEBIT_OS_FILES names %s, which is not a folder".formatted(folder),
                    "give a folder or web address whose files are named by their SHA-256, such as another cache's downloads/");
        }
        return folder.toUri();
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
