package onebit.os.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Json;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.image.DiskImage;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.vmtests.RealModel;
import tools.jackson.databind.JsonNode;

/** How often `gate --against` is right, with the real model on this host's CPU. */
record GateVerdicts(Ours same, Ours slower) {
    /** The real llama-bench, stopped for a fifth of the time. */
    private static final String THROTTLED = """
            #!/bin/bash
            /usr/bin/real-llama-bench "$@" &
            while sleep 0.4 && kill -STOP $! 2>/dev/null; do sleep 0.1; kill -CONT $!; done
            wait $!
            """;

    List<Result> measure(int runs) throws IOException {
        // A short context leaves out the long prompt, which takes two minutes and has no part in the verdict.
        var weights = Files.readAllBytes(RealModel.CHAT.quantised("Q8_0"));
        var chat = Files.write(
                same.folder.resolve("chat.gguf"), TestModels.withNumber(weights, "llama.context_length", 1024));
        Shared.write(same.folder.resolve("SHA256SUMS"), Sha256.of(chat).hex() + "  chat.gguf\n");
        var model = "manifest = \"SHA256SUMS\"\nmodels = [{ name = \"chat\", file = \"chat.gguf\" }]\n";
        Shared.write(same.folder.resolve("gate.toml"), "[gate]\n" + model);
        var real = DiskImage.withRoot(
                same.image, root -> root.require("/usr/bin/llama-bench").bytes());
        HostFolder.write(
                Tree.builder()
                        .program("/bin/real-llama-bench", Content.of(real))
                        .program("/bin/llama-bench", Content.of(THROTTLED))
                        .build(),
                Files.createDirectories(slower.folder.resolve("site/usr")));
        slower.time("build");
        int passes = 0;
        int caught = 0;
        for (int run = 0; run < runs; run++) {
            passes += failures(same.image).isEmpty() ? 1 : 0;
            caught += failures(slower.image).contains("is slower") ? 1 : 0;
        }
        return List.of(share("against-itself-passes", passes, runs), share("against-slower-fails", caught, runs));
    }

    private String failures(Path image) throws IOException {
        var command = same.command(
                "gate",
                "--local",
                image,
                "--against",
                same.image,
                "--settings",
                "gate.toml",
                "-o",
                "reports",
                "--json");
        var report = Json.MAPPER.readTree(Cli.finish(command, "").out());
        Progress.step("  " + report.required("speeds"));
        return report.required("failures").valueStream().map(JsonNode::asString).collect(joining("; "));
    }

    private static Result share(String name, int count, int runs) {
        return new Result(name, "of " + runs, List.of((double) count), List.of());
    }
}
