package onebit.os.box;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdIOException;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.disk.Layout;
import onebit.os.format.Compression;
import onebit.os.image.DiskImage;
import onebit.os.image.Keys;
import onebit.os.store.Store;
import org.apache.commons.io.input.BoundedInputStream;

/** Finds the image to flash: a raw file, a compressed one, or a release on the web. */
public final class FlashSource {
    private static final int ZSTD_MAGIC = 0xFD2FB528;
    private static final int MAX_SUMS_SIZE = 1 << 20;

    private FlashSource() {}

    public static DiskImage open(String source, Optional<Path> keyring, Store store) throws IOException {
        var file = source.matches("(?i)https?://.*") ? download(Http.address(source), keyring, store) : Path.of(source);
        return DiskImage.read(isCompressed(file) ? decompress(file, store) : file);
    }

    private static boolean isCompressed(Path file) throws IOException {
        if (!Files.isRegularFile(file) || Files.size(file) < Integer.BYTES) {
            return false;
        }
        try (var channel = FileChannel.open(file)) {
            return Region.of(channel).read(0, Integer.BYTES).getInt() == ZSTD_MAGIC;
        }
    }

    // Whole and first, so that a damaged download shows before the disk is touched.
    private static Path decompress(Path file, Store store) throws IOException {
        var raw = store.scratchFolder().resolve(String.valueOf(file.getFileName()));
        try (var in = Compression.open(".zst", Files.newInputStream(file))) {
            long limit = Layout.ROOT_OFFSET + Layout.ROOT_SLOT_SIZE + 2 * Layout.MIB;
            Io.copySparsely(
                    BoundedInputStream.builder()
                            .setInputStream(in)
                            .setMaxCount(limit)
                            .get(),
                    raw,
                    0);
        } catch (ZstdIOException e) {
            throw new BadInput(
                    "%s is damaged or cut short: %s".formatted(file, e.getMessage()), "download it again", e);
        }
        return raw;
    }

    /** The address is of a release's folder, or of the disk image in it. */
    private static Path download(URI address, Optional<Path> keyring, Store store) throws IOException {
        var keyFile = keyring.orElse(Places.keys().resolve(Keys.TRUSTED));
        if (!Files.isRegularFile(keyFile)) {
            throw new BadInput(
                    "there is no key to check the release with at " + keyFile,
                    "give the publisher's %s with --key".formatted(Keys.TRUSTED));
        }
        var folder = address.getPath().endsWith(ReleaseName.DISK)
                        || address.getPath().endsWith("/")
                ? address
                : URI.create(address + "/");
        var sums = Http.small(folder.resolve(Checksums.NAME), MAX_SUMS_SIZE, Map.of());
        try {
            if (!OpenPgp.verifies(
                    sums,
                    Http.small(folder.resolve(Checksums.SIGNATURE), MAX_SUMS_SIZE, Map.of()),
                    Files.readAllBytes(keyFile))) {
                throw new Failed(
                        "the release at %s is not signed by a key in %s".formatted(Http.shown(address), keyFile),
                        "do not use it; nothing was written");
            }
        } catch (Malformed e) {
            throw new BadInput(
                    "%s holds no OpenPGP public key".formatted(keyFile), "give the publisher's " + Keys.TRUSTED, e);
        }
        var checksums = Checksums.parse(new String(sums, UTF_8));
        var name = checksums.ending("." + ReleaseName.DISK).stream()
                .filter(listed ->
                        folder.getPath().endsWith("/") || folder.getPath().endsWith("/" + listed))
                .findFirst()
                .orElseThrow(() -> new Failed("the signed checksums do not list that disk image", "check the address"));
        var sha256 = requireNonNull(checksums.files().get(name));
        long size = Http.reading(folder.resolve(name), Map.of(), Http.Response::requireLength);
        try (var meter = Progress.meter("Downloading " + name, size)) {
            new Download(name, size, sha256, List.of(folder.resolve(name))).saveTo(store.download(sha256), meter);
        }
        return store.download(sha256);
    }
}
