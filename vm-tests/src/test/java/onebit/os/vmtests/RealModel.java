package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.abort;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import onebit.os.base.Download;
import onebit.os.base.Failure;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.store.CacheKey;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import org.apache.commons.io.function.IOConsumer;

/**
 * Small public models under the Apache 2.0 licence, from Hugging Face. models.sha256 pins their files. Those and the
 * GGUF files that are made of them stay in the cache, by hash.
 */
public enum RealModel {
    CHAT("HuggingFaceTB/SmolLM2-135M-Instruct"),
    EMBEDDING("sentence-transformers/all-MiniLM-L6-v2"),
    RERANKING("cross-encoder/ms-marco-MiniLM-L6-v2"),
    VISION("HuggingFaceTB/SmolVLM-256M-Instruct");

    private static final URI HUB = URI.create("https://huggingface.co/");

    final String repository;

    RealModel(String repository) {
        this.repository = repository;
    }

    /** With 16-bit weights. */
    Path gguf() throws IOException {
        return cached(stem() + "-F16.gguf", file -> ModelConverter.convert(download(), file, "--outtype", "f16"));
    }

    /** What turns a picture into the model's input. */
    Path projector() throws IOException {
        return cached(
                "mmproj-" + stem() + "-F16.gguf",
                file -> ModelConverter.convert(download(), file, "--outtype", "f16", "--mmproj"));
    }

    /** At its own setting it cuts any picture into 17 tiles, which takes a minute. */
    byte[] quickProjector() throws IOException {
        return TestModels.withNumber(Files.readAllBytes(projector()), "clip.vision.preproc_image_size", 512);
    }

    /** A PNG. */
    static byte[] greenPicture() throws IOException {
        var picture = new BufferedImage(64, 64, BufferedImage.TYPE_INT_RGB);
        picture.setRGB(
                0, 0, 64, 64, IntStream.generate(() -> 0x00c000).limit(64).toArray(), 0, 0);
        var png = new ByteArrayOutputStream();
        ImageIO.write(picture, "png", png);
        return png.toByteArray();
    }

    /** By the image's own llama-quantize, to a type such as Q8_0. */
    public Path quantised(String type) throws IOException {
        return cached(
                "%s-%s.gguf".formatted(stem(), type),
                file -> SharedImage.onHost()
                        .readOnly(gguf(), "/model.gguf")
                        .writable(file.getParent(), "/out")
                        .run("llama-quantize", "/model.gguf", "/out/" + file.getFileName(), type));
    }

    private String stem() {
        return Path.of(repository).getFileName().toString();
    }

    // The key leaves out our own code, since converting again after each edit would take minutes.
    private Path cached(String name, IOConsumer<Path> maker) throws IOException {
        var key = new CacheKey("models", Sha256.of((name + files() + ModelConverter.identity()).getBytes(UTF_8)));
        return Shared.STORE
                .folder(key, folder -> maker.accept(folder.resolve(name)))
                .resolve(name);
    }

    /** Each file's hash by its path on the hub, OWNER/REPO/resolve/COMMIT/FILE. */
    private SortedMap<String, Sha256> files() {
        var files = new TreeMap<String, Sha256>();
        Io.resource(RealModel.class, "models.sha256")
                .lines()
                .map(line -> line.split(" +", 2))
                .filter(fields -> fields[1].startsWith(repository + "/"))
                .forEach(fields -> files.put(fields[1], new Sha256(fields[0])));
        return files;
    }

    private Path download() throws IOException {
        var folder = Shared.STORE.scratchFolder().resolve(stem());
        for (var file : files().entrySet()) {
            var stored = Shared.STORE.download(file.getValue());
            try {
                new Download(file.getKey(), Download.UNKNOWN_SIZE, file.getValue(), List.of(HUB.resolve(file.getKey())))
                        .saveTo(stored, Progress.Meter.NONE);
            } catch (Failure e) {
                abort("not run, for there is no real model: " + e.problem());
            }
            var target = folder.resolve(file.getKey().split("/", 5)[4]);
            Files.createDirectories(target.getParent());
            Files.createLink(target, stored);
        }
        return folder;
    }
}
