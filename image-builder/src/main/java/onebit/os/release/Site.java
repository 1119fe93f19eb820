package onebit.os.release;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.OutputFolder;
import onebit.os.base.Sha256;
import onebit.os.base.TextFile;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.image.DiskImage;
import onebit.os.image.Keys;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/** A folder that any web server can serve as the update address: a folder for each release, and the channel files. */
public record Site(Path folder) implements Target {
    public Path folderOf(ReleaseName release) {
        return folder.resolve(release.toString());
    }

    @Override
    public List<ReleaseName> releases() throws IOException {
        return Io.list(folder).stream()
                .filter(child -> Files.exists(child.resolve(Checksums.NAME)))
                .map(child -> String.valueOf(child.getFileName()))
                .filter(name -> !name.startsWith("."))
                .flatMap(name -> ReleaseName.parse(name).stream())
                .toList();
    }

    @Override
    public void requireUsable() {
        OutputFolder.requireWritable(folder);
    }

    @Override
    public InputStream open(ReleaseName release, String file) throws IOException {
        return Files.newInputStream(folderOf(release).resolve(file));
    }

    @Override
    public String urlOf(ReleaseName release) {
        return release + "/";
    }

    @Override
    public Optional<Channel> channel(ReleaseName image, String name) throws IOException {
        var file = folder.resolve(image.channelFile(name));
        try {
            return Files.exists(file) ? Optional.of(Channel.parse(TextFile.read(file))) : Optional.empty();
        } catch (Malformed e) {
            throw new BadInput("%s is damaged: %s".formatted(file, e.getMessage()), "restore or delete it", e);
        }
    }

    /** The releases that boxes are likely to run: those that the channels name. */
    private List<ReleaseMaker.Earlier> earlier(ReleaseName image) throws IOException {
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
    public Path publish(
            DiskImage image, String channel, Promotion.Grounds grounds, Keys keys, IOSupplier<ReleaseMaker> maker)
            throws IOException {
        var name = ReleaseName.of(image.manifest());
        ReleaseMaker.requireReleasable(image, keys);
        Publishing.requireNotOlder(this, name, channel);
        if (channel.equals(Channel.STABLE)) {
            new Promotion(this, keys).require(image.manifest(), image.commandLine(), grounds);
        }
        if (!Files.exists(folderOf(name))) {
            var earlier = earlier(name);
            add(name, target -> maker.get().make(image, earlier, Notes.of(image, earlier), target));
        } else if (!Sha256.of(folderOf(name).resolve(name.file("efi")))
                .equals(image.uki().sha256())) {
            throw new BadInput(
                    "%s holds another image, and a release never changes".formatted(folderOf(name)),
                    "build with a higher --version");
        }
        point(channelFor(name, channel, grounds.waiver().orElse("")), keys);
        return folderOf(name);
    }

    @Override
    public void add(SignedRelease release) throws IOException {
        add(release.name(), target -> {
            for (var file : release.files()) {
                Files.copy(file, target.resolve(file.getFileName()));
            }
        });
    }

    /** The release appears whole or not at all. {@code filler} gets an empty folder. */
    private void add(ReleaseName name, IOConsumer<Path> filler) throws IOException {
        var unfinished = hidden(name);
        change(() -> {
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
        });
    }

    @Override
    public void point(Channel channel, Keys keys) throws IOException {
        change(() -> writePublic(channel.fileName(), channel.signedBy(keys.releaseKey())));
    }

    /** Out of sight first, so that nobody finds half of it. */
    @Override
    public void remove(ReleaseName release) throws IOException {
        change(() -> {
            Io.deleteTree(hidden(release));
            Io.deleteTree(Files.move(folderOf(release), hidden(release), StandardCopyOption.ATOMIC_MOVE));
        });
    }

    @Override
    public void removeUnfinished(ReleaseName image) throws IOException {
        change(() -> {
            for (var child : Io.list(folder)) {
                if (String.valueOf(child.getFileName())
                        .matches(Pattern.quote("." + image.name() + "_" + image.engine()) + "_.*\\.part")) {
                    Io.deleteTree(child);
                }
            }
        });
    }

    private Path hidden(ReleaseName release) {
        return folder.resolve("." + release + ".part");
    }

    /** One change at a time, each followed by the index page. */
    private void change(IORunnable change) throws IOException {
        OutputFolder.requireWritable(folder);
        try (var _ = Io.lock(folder.resolve(".lock"))) {
            change.run();
            writePublic(IndexPage.NAME, IndexPage.of(this));
        }
    }

    private void writePublic(String name, String text) throws IOException {
        AtomicFile.write(folder.resolve(name), file -> {
            Files.writeString(file, text);
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        });
    }

    @Override
    public String toString() {
        return folder.toString();
    }
}
