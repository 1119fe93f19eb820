package onebit.os.modelcache;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.model.Model;
import onebit.os.store.Store;
import org.apache.commons.io.input.BoundedInputStream;

/** Brings a model's files to this host. Those whose hash is known stay in the cache. */
public record ModelFiles(Model model, Store store) {
    /** How many bytes must still be downloaded into the cache. */
    public long toDownload() {
        return model.parts().stream()
                .filter(part ->
                        !part.isLocal() && cached(part).filter(Files::exists).isEmpty())
                .mapToLong(Model.Part::size)
                .sum();
    }

    /** A file for each part, in their order. */
    public List<Path> fetch() throws IOException {
        var files = new ArrayList<Path>();
        long size = toDownload();
        try (var meter = size == 0 ? Progress.Meter.NONE : Progress.meter("Downloading " + model.name(), size)) {
            for (var part : model.parts()) {
                files.add(part.isLocal() ? checked(part) : download(part, meter));
            }
        }
        return files;
    }

    private Optional<Path> cached(Model.Part part) {
        return part.sha256().map(hash -> store.root().resolve("models").resolve(hash.hex()));
    }

    private static Path checked(Model.Part part) throws IOException {
        if (part.sha256().isPresent() && !part.sha256().equals(Optional.of(Sha256.of(part.file())))) {
            throw new BadInput(
                    "%s does not have the SHA-256 %s"
                            .formatted(part.file(), part.sha256().orElseThrow()),
                    "get the file again, or correct --sha256");
        }
        return part.file();
    }

    private Path download(Model.Part part, Progress.Meter meter) throws IOException {
        if (part.sha256().isEmpty()) {
            return downloadUnhashed(part, meter);
        }
        var file = cached(part).orElseThrow();
        new Download(part.name(), part.size(), part.sha256().orElseThrow(), List.of(part.source()), model.headers())
                .saveTo(file, meter, Optional.of("check the address, and any --sha256"));
        // The cache is pruned by the time of last use.
        return Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
    }

    // Without a hash, a cached or partial copy cannot be verified, so this always downloads the whole file.
    private Path downloadUnhashed(Model.Part part, Progress.Meter meter) throws IOException {
        var file = Files.createFile(store.scratchFolder().resolve(part.name()));
        long size = Http.reading(part.source(), model.headers(), response -> {
            meter.advance(-Files.size(file));
            try (var out = meter.counting(Files.newOutputStream(file))) {
                var body = BoundedInputStream.builder().setInputStream(response.body());
                return Io.copy(body.setMaxCount(part.size() + 1).get(), out);
            }
        });
        if (size != part.size()) {
            throw new Failed(
                    "%s was announced as %s, and changed on the way"
                            .formatted(Http.shown(part.source()), Text.size(part.size())),
                    "run the command again");
        }
        return file;
    }
}
