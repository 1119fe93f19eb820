package onebit.os.bench;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.debian.Tools;
import onebit.os.gguf.ProbeModel;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vmtests.OwnLock;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;

/** The box's `model add` beside curl and Hugging Face's own client, from a hub on loopback. */
final class ModelDownloads {
    private static final long SIZE = Long.getLong("bench.model-size", 4_000_000_000L);
    private static final String REPOSITORY = "bench/model";
    private static final String FILE = "model-Q8_0.gguf";

    private final Path work;
    private final Path root;

    ModelDownloads(Path work, Path image) throws IOException {
        this.work = work;
        root = ImageRoot.write(work.resolve("root"), image, OwnLock.packages("hf", List.of("python3-huggingface-hub")));
    }

    List<Result> measure(int runs, boolean limited) throws IOException {
        var model = Files.createDirectories(work.resolve("model")).resolve(FILE);
        // Only the header is read, so the probe passes for a model of any size.
        Files.write(model, ProbeModel.gguf());
        Result.time(new ProcessBuilder(
                "sh", "-c", "head -c $0 /dev/urandom >>\"$1\"", "" + (SIZE - Files.size(model)), model.toString()));
        TestModels.publishOnHub(work.resolve("hub"), REPOSITORY, model.getParent());
        var folder = Io.list(work.resolve("hub/" + REPOSITORY + "/resolve")).getFirst();
        var commit = folder.getFileName().toString();
        var sha256 = Sha256.of(model);
        Files.delete(model);
        try (var hub = new FileServer(work.resolve("hub"))) {
            hub.headers.put(
                    "/%s/resolve/%s/%s".formatted(REPOSITORY, commit, FILE),
                    Map.of("X-Repo-Commit", commit, "ETag", "\"" + sha256 + "\""));
            IOFunction<String, Double> time = side -> time(side, hub.address(), commit, sha256);
            if (!limited) {
                return beside("model-add-unlimited", "curl-flushed", runs, time);
            }
            hub.throttle = new Throttle(25_000_000, 125_000_000);
            return beside("model-add", "hf", runs, time);
        }
    }

    /** The row against curl, and the same runs of ours against a second peer. */
    private static List<Result> beside(String row, String second, int runs, IOFunction<String, Double> time)
            throws IOException {
        var withSecond = new Result(row + "-" + second, "s", new ArrayList<>(), new ArrayList<>());
        var withCurl = Result.interleaved(row, runs, _ -> time.apply("ours"), _ -> {
            withSecond.peer().add(time.apply(second));
            return time.apply("curl");
        });
        withSecond.ours().addAll(withCurl.ours());
        return List.of(withCurl, withSecond);
    }

    private double time(String side, URI hub, String commit, Sha256 sha256) throws IOException {
        var data = Files.createDirectories(work.resolve("data"));
        var said = Shared.PACKAGES
                .toolbox(Tools.RELEASE)
                .sandboxOf(root)
                .hostNetwork()
                .writable(data, "/var/lib/1bit")
                .env("HF_ENDPOINT", StringUtils.chop(hub.toString()))
                .run(
                        "sh",
                        "-ec",
                        Io.resource(ModelDownloads.class, "model-add.sh"),
                        "sh",
                        side,
                        REPOSITORY,
                        commit,
                        FILE,
                        sha256.hex());
        Io.deleteTree(data);
        return Long.parseLong(said.lines().toList().getLast()) / 1e9;
    }
}
