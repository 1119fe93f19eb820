package onebit.os.debian;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.format.Compression;
import onebit.os.format.Tar;
import onebit.os.tree.Content;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import org.apache.commons.compress.archivers.ar.ArArchiveEntry;
import org.apache.commons.compress.archivers.ar.ArArchiveInputStream;
import org.apache.commons.compress.archivers.ar.ArArchiveOutputStream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;

/** A Debian package: its control files and maintainer scripts, and the files that it installs. */
public record Deb(Tree control, Tar.Archive data) {
    private static final int MAX_CONTROL_FILE_SIZE = 64 << 20;
    private static final String OWNERS = "owners";

    /** Gives a member's plain bytes. */
    interface Decompressor {
        InputStream open(String name, InputStream in) throws IOException;
    }

    public Tree files() {
        return data.tree();
    }

    boolean hasScripts() {
        return control.find("/preinst").isPresent() || control.find("/postinst").isPresent();
    }

    /** Reads only the start of the file. */
    public static Stanza controlOf(Path deb) throws IOException {
        var control =
                member(deb, "control.tar", Compression::open, Deb::readControl).find("/control");
        Malformed.unless(control.isPresent(), "it has no control file");
        return new Stanza(control.orElseThrow().text());
    }

    /** Unpacks a .deb into an empty folder, in the form that {@link #open} reads. */
    static void unpack(Path deb, Path folder, Decompressor decompressor) throws IOException {
        PackedTree.write(
                member(deb, "control.tar", Compression::open, Deb::readControl),
                Files.createDirectory(folder.resolve("control")));
        try (var packer = new PackedTree.Packer(folder, _ -> false);
                var owners = new DataOutputStream(Io.buffered(folder.resolve(OWNERS)))) {
            var data = member(deb, "data.tar", decompressor, in -> Tar.read(in, packer::add));
            packer.finish(data.tree());
            for (var owner : data.owners().entrySet()) {
                owners.writeUTF(owner.getKey());
                owners.writeUTF(owner.getValue().user());
                owners.writeUTF(owner.getValue().group());
            }
        }
    }

    static Deb open(Path folder) throws IOException {
        var in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(folder.resolve(OWNERS))));
        var owners = new HashMap<String, Tar.Owner>();
        while (in.available() > 0) {
            owners.put(in.readUTF(), new Tar.Owner(in.readUTF(), in.readUTF()));
        }
        return new Deb(PackedTree.read(folder.resolve("control")), new Tar.Archive(PackedTree.read(folder), owners));
    }

    /** The same package without some paths. Its conffiles stay, since dpkg insists on them. */
    public Deb without(Predicate<String> unwanted) throws IOException {
        var conffiles = control.find("/conffiles")
                .orElse(Content.of(""))
                .text()
                .lines()
                .map(String::strip)
                .collect(Collectors.toSet());
        return new Deb(
                control,
                new Tar.Archive(
                        files().filter(path -> conffiles.contains(path) || !unwanted.test(path)), data.owners()));
    }

    /** Writes a .deb with no compression, which dpkg installs much faster. */
    public void write(Path deb, Instant date) throws IOException {
        try (var ar = begin(deb)) {
            var controlFiles = new Tar.Archive(control, Map.of());
            putMember(ar, "control.tar", Tar.sizeOf(controlFiles), out -> Tar.write(controlFiles, date, out));
            putMember(ar, "data.tar", Tar.sizeOf(data), out -> Tar.write(data, date, out));
        }
    }

    /** The form for publishing. An ar member's size comes before it, so each is first compressed into {@code scratch}. */
    public void writeGzipped(Path deb, Instant date, Path scratch) throws IOException {
        try (var ar = begin(deb)) {
            putGzipped(ar, scratch.resolve("control.tar.gz"), new Tar.Archive(control, Map.of()), date);
            putGzipped(ar, scratch.resolve("data.tar.gz"), data, date);
        }
    }

    private static ArArchiveOutputStream begin(Path deb) throws IOException {
        var ar = new ArArchiveOutputStream(Io.buffered(deb));
        putMember(ar, "debian-binary", 4, out -> out.write("2.0\n".getBytes(US_ASCII)));
        return ar;
    }

    private static void putGzipped(ArArchiveOutputStream ar, Path file, Tar.Archive files, Instant date)
            throws IOException {
        try (var out = Compression.newGzip(file)) {
            Tar.write(files, date, out);
        }
        putMember(ar, String.valueOf(file.getFileName()), Files.size(file), out -> Files.copy(file, out));
    }

    private static void putMember(ArArchiveOutputStream ar, String name, long size, IOConsumer<OutputStream> writer)
            throws IOException {
        ar.putArchiveEntry(new ArArchiveEntry(name, size, 0, 0, 0100644, 0));
        writer.accept(ar);
        ar.closeArchiveEntry();
    }

    private static Tree readControl(InputStream tar) throws IOException {
        var total = new AtomicLong();
        return Tar.read(tar, in -> {
                    var bytes = in.readNBytes(MAX_CONTROL_FILE_SIZE + 1);
                    Malformed.unless(
                            total.addAndGet(bytes.length) <= MAX_CONTROL_FILE_SIZE,
                            "its control files are over 64 MiB");
                    return Content.of(bytes);
                })
                .tree();
    }

    private static <T> T member(Path deb, String name, Decompressor decompressor, IOFunction<InputStream, T> reader)
            throws IOException {
        try (var ar = new ArArchiveInputStream(new BufferedInputStream(Files.newInputStream(deb)))) {
            for (ArArchiveEntry entry; (entry = ar.getNextEntry()) != null; ) {
                if (entry.getName().startsWith(name)) {
                    try (var plain = decompressor.open(entry.getName(), ar)) {
                        var result = reader.apply(plain);
                        // A compressed stream's checksum comes after the tar's end.
                        IOUtils.consume(plain);
                        return result;
                    }
                }
            }
            throw new Malformed("it has no " + name);
        }
    }
}
