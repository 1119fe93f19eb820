package onebit.os.agent.update;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.base.Download;
import onebit.os.base.Failure;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.input.TeeInputStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Gets a release's parts into one folder, each checked against the signed sums: from what is there, by a patch, or
 * whole. Each file is hashed once, as it arrives.
 *
 * @param server empty for a release that was pushed
 */
record ReleaseDownload(
        ReleaseName release,
        Checksums sums,
        Path folder,
        Optional<ReleaseServer.Folder> server,
        Base base,
        Room room,
        Context context) {
    /** The version that patches start from. */
    record Base(String version, IOFunction<String, Long> size, Copier copier) {}

    interface Copier {
        void copy(String part, Path target, Progress.Meter meter) throws IOException;
    }

    interface Room {
        /** Throws unless this many bytes more fit. */
        void require(long bytes) throws IOException;
    }

    /** Returns the names of the files that must still be pushed. */
    List<String> run() throws IOException {
        // The checksums list no sizes, so estimate from the running version, which is about as large.
        long needed = 0;
        for (var part : ReleaseName.PARTS) {
            var name = release.file(part);
            if (!Files.exists(folder.resolve(name))) {
                needed += Math.max(0, base.size().apply(part) - bytesSoFar(name));
            }
        }
        room.require(needed);

        var missing = new ArrayList<String>();
        for (var part : ReleaseName.PARTS) {
            var name = release.file(part);
            if (!isThere(name) && !patch(part) && !download(name)) {
                missing.add(name);
            }
        }
        return missing;
    }

    List<Path> parts() {
        return ReleaseName.PARTS.stream()
                .map(release::file)
                .map(folder::resolve)
                .toList();
    }

    /** Whether the file is there and matches its checksum. A file that does not match is deleted. */
    private boolean isThere(String name) throws IOException {
        var file = folder.resolve(name);
        if (!Files.isRegularFile(file)) {
            return false;
        }
        try (var in = Files.newInputStream(file);
                var meter = context.meter("checking " + name, Files.size(file))) {
            if (Sha256.of(new TeeInputStream(in, meter.counting(OutputStream.nullOutputStream())))
                    .equals(hashOf(name))) {
                return true;
            }
        }
        context.step(name + " does not match the signed checksums");
        Files.delete(file);
        return false;
    }

    private boolean download(String name) throws IOException {
        if (server.isEmpty()) {
            return false;
        }
        var download = server.orElseThrow().download(name, hashOf(name));
        var meter = Progress.Meter.NONE;
        if (download.size() == Download.UNKNOWN_SIZE) {
            context.step("Fetching " + name);
        } else {
            room.require(download.size() - bytesSoFar(name));
            meter = context.meter("fetching " + name, download.size());
        }
        download.saveTo(
                folder.resolve(name),
                meter,
                Optional.of(
                        "the server's file is missing or does not match the signed checksums; publish a new release"));
        return true;
    }

    private boolean patch(String part) throws IOException {
        var name = release.patch(part, base.version());
        if (!sums.files().containsKey(name) || (server.isEmpty() && !Files.exists(folder.resolve(name)))) {
            return false;
        }
        var old = folder.resolve("old");
        var patched = folder.resolve("patched");
        try {
            long size = base.size().apply(part);
            room.require(2 * size);
            Malformed.unless(isThere(name) || download(name), "it does not match the signed checksums");
            base.copier().copy(part, old, context.meter("reading the running " + part, size));
            var sha256 = Patch.apply(folder.resolve(name), old, patched, context.meter("patching the " + part, size));
            Malformed.unless(
                    sha256.equals(hashOf(release.file(part))), "its result does not match the signed checksums");
            Files.move(patched, folder.resolve(release.file(part)), StandardCopyOption.ATOMIC_MOVE);
            return true;
        } catch (IOException | Failure e) {
            context.step("The patch for the %s failed, so the whole file is needed: %s"
                    .formatted(part, StringUtils.normalizeSpace(e.getMessage())));
            return false;
        } finally {
            for (var file : List.of(old, patched, folder.resolve(name))) {
                Files.deleteIfExists(file);
            }
        }
    }

    private long bytesSoFar(String name) throws IOException {
        var part = folder.resolve(name + ".part");
        return Files.exists(part) ? Files.size(part) : 0;
    }

    private Sha256 hashOf(String name) {
        return requireNonNull(sums.files().get(name));
    }
}
