package onebit.os.release;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.OutputFolder;
import onebit.os.base.Sha256;
import onebit.os.base.TextFile;
import onebit.os.format.Malformed;
import onebit.os.format.Versions;
import onebit.os.image.DiskImage;
import onebit.os.image.Keys;
import onebit.os.image.ReleaseName;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOSupplier;

/** A folder that any web server can serve as the update address: a folder for each release, and the channel files. */
public record Site(Path folder) {
    public Path folderOf(ReleaseName release) {
        return folder.resolve(release.toString());
    }

    /** What a channel of this image name and engine points at now. */
    public Optional<Channel> channel(ReleaseName image, String name) throws IOException {
        var file = folder.resolve(image.channelFile(name));
        try {
            return Files.exists(file) ? Optional.of(Channel.parse(TextFile.read(file))) : Optional.empty();
        } catch (Malformed e) {
            throw new BadInput("%s is damaged: %s".formatted(file, e.getMessage()), "restore or delete it", e);
        }
    }

    /** The releases that boxes are likely to run: those that the channels name. */
    public List<ReleaseMaker.Earlier> current(ReleaseName image) throws IOException {
        var releases = new LinkedHashSet<ReleaseMaker.Earlier>();
        for (var name : Channel.NAMES) {
            channel(image, name)
                    .map(channel -> new ReleaseMaker.Earlier(channel.release(), folderOf(channel.release())))
                    .filter(earlier -> Files.isDirectory(earlier.folder()))
                    .ifPresent(releases::add);
        }
        return List.copyOf(releases);
    }

    /** Adds the image as a release, unless this very image is there already, and then points a channel at it. */
    public Path publish(DiskImage image, String channel, Keys keys, IOSupplier<ReleaseMaker> maker) throws IOException {
        var name = ReleaseName.of(image.manifest());
        ReleaseMaker.requireReleasable(image, keys);
        var now = channel(name, channel);
        if (now.isPresent()
                && Versions.ORDER.compare(
                                name.version(), now.orElseThrow().release().version())
                        < 0) {
            throw new BadInput(
                    "the %s channel is at %s, and no box would take the older %s"
                            .formatted(channel, now.orElseThrow().release().version(), name.version()),
                    "build with a higher --version");
        }
        if (!Files.exists(folderOf(name))) {
            var earlier = current(name);
            add(name, target -> maker.get().make(image, earlier, Notes.of(image, earlier), target));
        } else if (!Sha256.of(folderOf(name).resolve(name.file("efi")))
                .equals(image.uki().sha256())) {
            throw new BadInput(
                    "%s holds another image, and a release never changes".formatted(folderOf(name)),
                    "build with a higher --version");
        }
        point(new Channel(channel, name, name + "/", ""), keys);
        return folderOf(name);
    }

    /** The release appears whole or not at all. {@code filler} gets an empty folder. */
    public void add(ReleaseName name, IOConsumer<Path> filler) throws IOException {
        OutputFolder.requireWritable(folder);
        var unfinished = folder.resolve("." + name + ".part");
        try (var lock = FileChannel.open(folder.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                var _ = lock.lock()) {
            Io.deleteTree(unfinished);
            try {
                filler.accept(Files.createDirectory(unfinished));
                try (var files = Files.newDirectoryStream(unfinished)) {
                    for (var file : files) {
                        // For the web server, whatever the publisher's umask.
                        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
                        AtomicFile.flush(file);
                    }
                }
                Files.setPosixFilePermissions(unfinished, PosixFilePermissions.fromString("rwxr-xr-x"));
                Files.move(unfinished, folderOf(name), StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Io.deleteTree(unfinished);
            }
        }
    }

    public void point(Channel channel, Keys keys) throws IOException {
        AtomicFile.write(folder.resolve(channel.fileName()), file -> {
            Files.writeString(file, channel.signedBy(keys));
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        });
    }
}
