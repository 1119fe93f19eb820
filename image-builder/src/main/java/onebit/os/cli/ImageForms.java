package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.base.Lazy;
import onebit.os.image.DiskImage;
import onebit.os.image.ImageBuilder;
import onebit.os.image.ImageSource;
import onebit.os.store.Store;
import picocli.CommandLine.Option;

/** What the commands that take an image share. */
final class ImageForms {
    static final String DEFAULT = "out/" + ImageBuilder.IMAGE_NAME;
    static final String DESCRIPTION =
            "A .raw or .raw.zst file, a release's folder, or the address of a release or channel";
    static final String WITH_DEFAULT = DESCRIPTION + " (default: " + DEFAULT + ").";

    @Option(
            names = "--key",
            paramLabel = "FILE",
            description = "The public keys that a release at an address must be signed by (default: your own).")
    Optional<Path> keyring = Optional.empty();

    private final Lazy<Store> ownStore = new Lazy<>(StoreCommand::openUntilExit);

    Path rawFile(String source, Store store) throws IOException {
        return ImageSource.rawFile(source, keyring, () -> store);
    }

    /** Opens the cache only if the image must be downloaded or unpacked. */
    DiskImage open(String source) throws IOException {
        return DiskImage.read(ImageSource.rawFile(source, keyring, ownStore::get));
    }

    DiskImage open(String source, Store store) throws IOException {
        return DiskImage.read(rawFile(source, store));
    }
}
