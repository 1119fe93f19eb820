package onebit.os.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.zip.ZipFile;
import onebit.os.base.Sha256;
import org.apache.commons.io.FileUtils;

/** Hashes the code that a class can reach, so that a changed builder never reuses an older one's results. */
final class OwnCode {
    private static final String PREFIX = "onebit/os/";
    private static final SortedMap<String, Long> CHECKSUMS = readChecksums();
    private static final ConcurrentMap<Class<?>, Sha256> HASHES = new ConcurrentHashMap<>();

    private OwnCode() {}

    static Sha256 hashFor(Class<?> type) {
        return HASHES.computeIfAbsent(type, _ -> {
            var listing = new StringBuilder();
            for (var name : Layers.reachableFrom(type)) {
                listing.append(CHECKSUMS.subMap(PREFIX + name + "/", PREFIX + name + "0"));
            }
            return Sha256.of(listing.toString().getBytes(UTF_8));
        });
    }

    private static SortedMap<String, Long> readChecksums() {
        var checksums = new TreeMap<String, Long>();
        try {
            // One class of each of the two modules.
            for (var type : List.of(OwnCode.class, Sha256.class)) {
                // Do not use the class's CodeSource: with the AOT cache it gives the path from before the program was
                // moved.
                var name = type.getName().replace('.', '/') + ".class";
                var url = requireNonNull(type.getResource("/" + name)).toString();
                var location = url.substring(0, url.length() - name.length());
                checksums.putAll(
                        location.startsWith("jar:")
                                ? ofJar(Path.of(new URI(location.replaceAll("^jar:|!/$", ""))))
                                : ofFolder(Path.of(new URI(location))));
            }
        } catch (IOException | URISyntaxException e) {
            throw new IllegalStateException("cannot read the program's own classes", e);
        }
        return checksums;
    }

    // A jar's directory already has each file's checksum, so no class needs reading.
    private static SortedMap<String, Long> ofJar(Path jar) throws IOException {
        var checksums = new TreeMap<String, Long>();
        try (var zip = new ZipFile(jar.toFile())) {
            zip.stream()
                    .filter(entry -> !entry.isDirectory())
                    .forEach(entry -> checksums.put(entry.getName(), entry.getCrc()));
        }
        return checksums;
    }

    private static SortedMap<String, Long> ofFolder(Path classes) throws IOException {
        var checksums = new TreeMap<String, Long>();
        for (var file : FileUtils.listFiles(classes.toFile(), null, true)) {
            checksums.put(classes.relativize(file.toPath()).toString(), FileUtils.checksumCRC32(file));
        }
        return checksums;
    }
}
