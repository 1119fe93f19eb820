package onebit.os.release;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.OutputFolder;
import onebit.os.base.TextFile;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.keys.SigningKeys;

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
    public boolean has(ReleaseName release) {
        return Files.exists(folderOf(release));
    }

    @Override
    public List<String> fileNames() throws IOException {
        return Io.list(folder).stream()
                .map(file -> String.valueOf(file.getFileName()))
                .toList();
    }

    /** Releasing the lock also writes the index page. */
    @Override
    public Closeable lock() throws IOException {
        OutputFolder.requireWritable(folder);
        var lock = Io.lock(folder.resolve(".lock"));
        return () -> {
            try (lock) {
                writePublic(IndexPage.NAME, IndexPage.of(this));
            }
        };
    }

    @Override
    public void requireUsable(ReleaseName release) {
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

    @Override
    public void add(SignedRelease release) throws IOException {
        var unfinished = hidden(release.name());
        Io.deleteTree(unfinished);
        try {
            Files.createDirectory(unfinished);
            for (var file : release.files()) {
                var copy = Files.copy(file, unfinished.resolve(file.getFileName()));
                // For the web server, whatever the publisher's umask.
                Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-r--r--"));
                AtomicFile.flush(copy);
            }
            Files.setPosixFilePermissions(unfinished, PosixFilePermissions.fromString("rwxr-xr-x"));
            Files.move(unfinished, folderOf(release.name()), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Io.deleteTree(unfinished);
        }
    }

    /** {@code expected} needs no check, since the lock keeps other publishers out. */
    @Override
    public void replace(Optional<Channel> expected, Channel channel, SigningKeys keys) throws IOException {
        writePublic(channel.fileName(), channel.signedBy(keys.releaseKey()));
    }

    /** Renames the release to a hidden name first, so that nobody sees it half deleted. */
    @Override
    public void remove(ReleaseName release) throws IOException {
        Io.deleteTree(hidden(release));
        Io.deleteTree(Files.move(folderOf(release), hidden(release), StandardCopyOption.ATOMIC_MOVE));
    }

    @Override
    public void removeUnfinished(ReleaseName image) throws IOException {
        for (var name : fileNames()) {
            if (name.matches(Pattern.quote("." + image.name() + "_" + image.engine()) + "_.*\\.part")) {
                Io.deleteTree(folder.resolve(name));
            }
        }
    }

    private Path hidden(ReleaseName release) {
        return folder.resolve("." + release + ".part");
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
