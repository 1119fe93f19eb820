package onebit.os.agent.models;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.ModelFile;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.PartFile;
import onebit.os.base.Progress;
import onebit.os.base.TryLater;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.TaggedInputStream;

/** One model's way from downloads/ to models/: its files are completed and checked, and the folder is renamed. */
record ModelTransfer(
        Machine machine, Fetcher fetcher, ModelStore store, ModelFolder folder, ModelLocks.Lock lock, Context context) {
    /** How long to wait for a disk's link, which udev makes a moment after Linux has found the disk. */
    private static final Duration DEVICE_PATIENCE = Duration.ofMinutes(1);

    void complete(Optional<String> source, List<ModelFile> files, Map<String, String> headers) throws IOException {
        long total = files.stream().mapToLong(ModelFile::size).sum();
        boolean transfers = files.stream().anyMatch(file -> file.address().isPresent());
        var meter = lock.counting(transfers ? context.meter("adding " + folder.name(), total) : Progress.Meter.NONE);
        var arrived = new ArrayList<ModelFile>();
        for (var file : files) {
            var sha256 = receive(file, headers, meter);
            AtomicFile.flush(pathOf(file));
            arrived.add(new ModelFile(
                    file.name(),
                    file.size(),
                    sha256,
                    file.address().filter(_ -> file.comesFromWeb()).map(address -> URI.create(Http.shown(address)))));
        }
        new Origin(source, arrived).write(folder.path());
        // Delete any token that an older version stored here before the folder becomes world-readable.
        folder.delete(PendingDownloads.HEADERS, PendingDownloads.CURL_ERROR, ModelFolder.ERROR);
        for (var file : DurableFiles.list(folder.path())) {
            setMode(file, DurableFiles.nameOf(file).equals(FileList.FILE) ? DurableFiles.PRIVATE : DurableFiles.PUBLIC);
        }
        setMode(folder.path(), "rwxr-xr-x");
        store.admit(folder);
    }

    static void append(InputStream in, Path file, Progress.Meter meter) throws IOException {
        try (var out = Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            Io.copy(in, meter.counting(out));
        }
    }

    /** Returns the file's hash. A local file is hashed only if it has an expected hash, since a VM hashes slowly. */
    private Optional<String> receive(ModelFile file, Map<String, String> headers, Progress.Meter meter)
            throws IOException {
        var part = new PartFile(pathOf(file), meter);
        if (file.comesFromWeb()) {
            boolean resumed = part.size() > 0;
            download(file, headers, part);
            var found = checked(file, part);
            if (found.isBad(file) && resumed) {
                // The bytes from the earlier try may be the wrong ones.
                part.discard();
                download(file, headers, part);
                found = checked(file, part);
            }
            return found.require(file, part);
        }
        if (file.address().isPresent()) {
            part.discard();
            copy(machine.path(file.address().orElseThrow().getPath()), file, meter);
        } else if (part.size() < file.size()) {
            throw new Failed(file.name() + " was not completely uploaded", "run the command again, which resumes it");
        }
        return (file.sha256().isPresent() ? checked(file, part) : new Found(part.size(), Optional.empty()))
                .require(file, part);
    }

    /** What a file on the box is, to compare with what it should be. */
    private record Found(long size, Optional<String> sha256) {
        boolean isBad(ModelFile file) {
            return size != file.size()
                    || (file.sha256().isPresent() && !file.sha256().equals(sha256));
        }

        Optional<String> require(ModelFile file, PartFile part) throws IOException {
            if (!isBad(file)) {
                return sha256;
            }
            part.discard();
            throw size != file.size()
                    ? wrongSize(file)
                    : new Failed(
                            "%s does not have the SHA-256 %s"
                                    .formatted(file.name(), file.sha256().orElseThrow()),
                            "check the source and any --sha256, and run the command again");
        }
    }

    private Found checked(ModelFile file, PartFile part) throws IOException {
        var sha256 = part.isHashed()
                ? part.sha256()
                : ModelFolder.hash(pathOf(file), lock.stoppable(context.meter("checking " + file.name(), part.size())));
        return new Found(part.size(), Optional.of(sha256.hex()));
    }

    private void download(ModelFile file, Map<String, String> headers, PartFile part) throws IOException {
        new NetworkRetry(machine.time(), context).keepTrying(part::size, () -> {
            lock.requireWanted();
            if (part.size() < file.size() || !Files.exists(pathOf(file))) {
                downloadOnce(file, headers, part);
            }
            return part;
        });
    }

    private void downloadOnce(ModelFile file, Map<String, String> headers, PartFile part) throws IOException {
        var address = file.address().orElseThrow();
        try (var body = fetcher.open(address, headers, part.size())) {
            if (body.extent().start() == 0) {
                part.discard();
            }
            if (body.extent().size().orElse(file.size()) != file.size()) {
                part.discard();
                throw wrongSize(file);
            }
            var bytes = new TaggedInputStream(body.bytes());
            try {
                part.append(bytes, file.size(), _ -> {});
            } catch (IOException e) {
                // A broken connection is tried again, but an error of the disk is not.
                if (!bytes.isCauseOf(e)) {
                    throw e;
                }
            }
        }
        if (part.size() < file.size()) {
            throw new TryLater(
                    "the download of %s was interrupted".formatted(Http.shown(address)),
                    "check the box's network and run the command again, which keeps what it has");
        }
    }

    // The source may be a disk, which is padded to whole sectors.
    private void copy(Path source, ModelFile file, Progress.Meter meter) throws IOException {
        machine.time().await(DEVICE_PATIENCE, () -> Files.exists(source));
        try (var in = BoundedInputStream.builder()
                .setInputStream(Files.newInputStream(source))
                .setMaxCount(file.size())
                .get()) {
            append(in, pathOf(file), meter);
        }
    }

    private Path pathOf(ModelFile file) {
        return folder.resolve(file.name());
    }

    private static Failed wrongSize(ModelFile file) {
        return new Failed(
                "%s does not have %d bytes".formatted(file.name(), file.size()),
                "it has changed at its source; run the command again");
    }

    private static void setMode(Path path, String mode) throws IOException {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
    }
}
