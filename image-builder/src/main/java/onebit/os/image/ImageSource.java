package onebit.os.image;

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
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.base.TextFile;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.definition.EngineKind;
import onebit.os.disk.Layout;
import onebit.os.format.Compression;
import onebit.os.keys.SigningKeys;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.lang3.StringUtils;

/** Finds the raw file of an image that is named in any of its forms: a file, a folder, a channel, or the address of one. */
public final class ImageSource {
    private static final int ZSTD_MAGIC = 0xFD2FB528;
    private static final int MAX_SUMS_SIZE = 1 << 20;

    private ImageSource() {}

    public static Path rawFile(String source, Optional<Path> keyring, IOSupplier<Store> store) throws IOException {
        var file =
                isAddress(source) ? download(Http.address(source), keyring, store.get()) : onThisHost(Path.of(source));
        return isCompressed(file) ? decompress(file, store.get()) : file;
    }

    public static boolean isAddress(String source) {
        return source.matches("(?i)https?://.*");
    }

    private static Path onThisHost(Path named) throws IOException {
        var fileName = String.valueOf(named.getFileName());
        if (isChannelFile(fileName) && Files.isRegularFile(named)) {
            return onThisHost(named.resolveSibling(
                    releaseOn(Channel.parse(TextFile.read(named))).release().toString()));
        }
        if (!Files.isDirectory(named)) {
            return named;
        }
        var sums = named.resolve(Checksums.NAME);
        return named.resolve(
                Checksums.parse(Files.exists(sums) ? TextFile.read(sums) : "").ending("." + ReleaseName.DISK).stream()
                        .findFirst()
                        .orElse(ImageBuilder.IMAGE_NAME));
    }

    public static boolean isChannelFile(String name) {
        return Stream.of(EngineKind.values())
                .anyMatch(
                        engine -> name.matches("[^_]+_%s\\.(?!raw$|img$|zst$)%s".formatted(engine, Channel.NAME_FORM)));
    }

    private static Channel releaseOn(Channel channel) {
        if (channel.release().version().isEmpty()) {
            throw new BadInput(
                    "the %s channel names no release, since its last one was withdrawn".formatted(channel.channel()),
                    "name a release, or another channel");
        }
        return channel;
    }

    /** The address of a release's folder, or of the disk image in it. */
    private static URI resolve(URI address, Path keyFile) throws IOException {
        if (isChannelFile(StringUtils.substringAfterLast(address.getPath(), '/'))) {
            var text = OpenPgp.signedText(Http.small(address, MAX_SUMS_SIZE, Map.of()), Files.readAllBytes(keyFile))
                    .orElseThrow(() -> notSigned(address, keyFile));
            return address.resolve(releaseOn(Channel.parse(text)).url());
        }
        // GitHub's page of a release is at one address, and its files at another.
        var files = address.resolve(address.getRawPath().replace("/releases/tag/", "/releases/download/"));
        return files.getPath().endsWith(ReleaseName.DISK) || files.getPath().endsWith("/")
                ? files
                : URI.create(files + "/");
    }

    private static Failed notSigned(URI address, Path keyFile) {
        return new Failed(
                "the release at %s is not signed by a key in %s".formatted(Http.shown(address), keyFile),
                "do not use it; nothing was written");
    }

    private static boolean isCompressed(Path file) throws IOException {
        if (!Files.isRegularFile(file) || Files.size(file) < Integer.BYTES) {
            return false;
        }
        try (var channel = FileChannel.open(file)) {
            return Region.of(channel).read(0, Integer.BYTES).getInt() == ZSTD_MAGIC;
        }
    }

    // Decompress the whole file first, so that a damaged download is detected before the disk is touched.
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

    private static Path download(URI address, Optional<Path> keyring, Store store) throws IOException {
        var keyFile = keyring.orElse(Places.keys().resolve(SigningKeys.TRUSTED));
        if (!Files.isRegularFile(keyFile)) {
            throw new BadInput(
                    "there is no key to check the release with at " + keyFile,
                    "give the publisher's %s with --key".formatted(SigningKeys.TRUSTED));
        }
        URI folder;
        byte[] sums;
        try {
            folder = resolve(address, keyFile);
            sums = Http.small(folder.resolve(Checksums.NAME), MAX_SUMS_SIZE, Map.of());
            if (!OpenPgp.verifies(
                    sums,
                    Http.small(folder.resolve(Checksums.SIGNATURE), MAX_SUMS_SIZE, Map.of()),
                    Files.readAllBytes(keyFile))) {
                throw notSigned(address, keyFile);
            }
        } catch (Malformed e) {
            throw new BadInput(
                    "%s holds no OpenPGP public key".formatted(keyFile),
                    "give the publisher's " + SigningKeys.TRUSTED,
                    e);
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
