package onebit.os.image.runtime;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.store.CacheKey;
import onebit.os.store.FileStamp;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/**
 * The box's program as Maven built it.
 *
 * @param hash of the merged jar that an image gets, which does not depend on when or by which JDK its source jars were
 *     packed
 */
public record BoxProgram(List<Library> libraries, Sha256 hash) {
    /** Below the home of 1bit-os, in a checkout and when installed. */
    public static final String FOLDER = "box-agent/target/box";

    static final String JAR = "box.jar";

    private static final Pattern LICENCE = Pattern.compile("META-INF/[^/]*(LICENSE|NOTICE)[^/]*");
    /** Manifests and signatures would be wrong in the merged jar. Checking a signature also takes seconds. */
    private static final Pattern LEFT_OUT =
            Pattern.compile("META-INF/(?!services/).*|module-info\\.class|OSGI-INF/.*|.*\\.kotlin_builtins");

    private static final LocalDateTime NO_DATE = LocalDateTime.of(2000, 1, 1, 0, 0);

    public static BoxProgram read(Store store) throws IOException {
        if (!Files.exists(file(JAR))) {
            throw new BadInput(
                    "the box's program is not built: there is no " + file(JAR),
                    "run the 1bit-os launcher, or `mvn package`");
        }
        var libraries = Library.parse(Files.readString(file(Library.LIST)));
        var stamps = new ArrayList<Object>();
        for (var jar : jars(libraries)) {
            stamps.add(FileStamp.of(jar));
        }
        var hex = store.blob(CacheKey.of("hashes", BoxProgram.class, jars(libraries), stamps), out -> {
            var digest = Sha256.newDigest();
            merge(jars(libraries), new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            out.write(Sha256.finish(digest).hex().getBytes(US_ASCII));
        });
        return new BoxProgram(libraries, new Sha256(new String(hex.bytes(), US_ASCII)));
    }

    /** What an installed 1bit-os needs in {@link #FOLDER}. */
    public Tree mavenOutput() throws IOException {
        var files = Tree.builder().file("/" + Library.LIST, libraryList());
        for (var jar : jars(libraries)) {
            files.file("/" + jar.getFileName(), Content.of(jar));
        }
        return files.build();
    }

    String libraryList() {
        return libraries.stream().map(Library::line).collect(joining());
    }

    /** Reading the result fails if Maven has changed a jar since {@link #read}. */
    Content writeJar(Path target) throws IOException {
        merge(jars(libraries), Io.buffered(target));
        return Content.of(target, Files.size(target), hash);
    }

    private static Path file(String name) {
        return Places.home().resolve(FOLDER).resolve(name);
    }

    private static List<Path> jars(List<Library> libraries) {
        return Stream.concat(Stream.of(JAR), libraries.stream().map(Library::fileName))
                .map(BoxProgram::file)
                .toList();
    }

    // Not compressed: the root's own compression does better, and deflate's bytes depend on the host's zlib.
    private static void merge(List<Path> jars, OutputStream target) throws IOException {
        try (var out = new ZipOutputStream(target)) {
            for (var file : entriesOf(jars).entrySet()) {
                var checksum = new CRC32();
                checksum.update(file.getValue());
                var entry = new ZipEntry(file.getKey());
                entry.setMethod(ZipEntry.STORED);
                entry.setTimeLocal(NO_DATE);
                entry.setSize(file.getValue().length);
                entry.setCrc(checksum.getValue());
                out.putNextEntry(entry);
                out.write(file.getValue());
            }
        }
    }

    private static SortedMap<String, byte[]> entriesOf(List<Path> jars) throws IOException {
        var entries = new TreeMap<String, byte[]>();
        var release = Runtime.Version.parse(LinkedRuntime.RELEASE);
        for (var path : jars) {
            try (var jar = new JarFile(path.toFile(), false, ZipFile.OPEN_READ, release)) {
                for (var entry : jar.versionedStream().toList()) {
                    var name = entry.getName();
                    boolean licence = LICENCE.matcher(name).matches();
                    if (licence
                            || !(entry.isDirectory() || LEFT_OUT.matcher(name).matches())) {
                        var bytes = jar.getInputStream(entry).readAllBytes();
                        if (name.startsWith("META-INF/services/")) {
                            entries.merge(name, bytes, BoxProgram::joinLines);
                        } else {
                            entries.putIfAbsent(licence ? path.getFileName() + "/" + name : name, bytes);
                        }
                    }
                }
            }
        }
        return entries;
    }

    private static byte[] joinLines(byte[] first, byte[] second) {
        return (new String(first, UTF_8) + "\n" + new String(second, UTF_8)).getBytes(UTF_8);
    }
}
