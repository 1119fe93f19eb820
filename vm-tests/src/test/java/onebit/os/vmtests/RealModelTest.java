package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import onebit.os.base.Json;
import onebit.os.engine.Engine;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelSources;
import onebit.os.model.Planner;
import onebit.os.model.SetupFile;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.TestModels;
import onebit.os.vm.Api;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.BindMode;
import org.testcontainers.images.builder.Transferable;
import tools.jackson.databind.JsonNode;

/** Real models behind the image's own proxy and engine, asked through the official openai client. */
class RealModelTest {
    private static final String ANSWER = "The capital of France is Paris.";

    @TempDir
    Path work;

    private static JsonNode client(Api api, String task, String input) throws IOException {
        var node = new ProcessBuilder("node", "real-model.js", api.address().toString(), api.key(), task);
        return Json.MAPPER.readTree(Cli.finish(node.directory(new File("clients")), input)
                .succeeded()
                .out());
    }

    /** The image's root on this host's own CPU, with a model stored as `flash` stores it: nobody gives it a flag. */
    private static RootContainer servingOnHost(RootContainer box, Path file) throws IOException {
        var model = ModelSources.find(file.toString(), Optional.of("real"), Optional.empty());
        var folder = "/var/lib/1bit/models/real/";
        for (var part : model.parts()) {
            box.withFileSystemBind(part.file().toString(), folder + part.name(), BindMode.READ_ONLY);
        }
        box.start();
        var plan = Planner.forUnknownBox(model.contents(), EngineOptions.DEFAULT, Engine.profileOf("stock", ""));
        box.copyFileToContainer(Transferable.of(plan.optionsText()), folder + "options");
        box.copyFileToContainer(Transferable.of(plan.file().text()), folder + SetupFile.NAME);
        box.shell("cd /var/lib/1bit; ln -s models/real model");
        box.startEngine("real");
        box.shell("""
                until curl --fail --silent http://127.0.0.1:8000/health; do
                    if grep 'exiting due to' /tmp/real.log; then cat /tmp/real.log; exit 1; fi
                    sleep 0.2
                done""");
        return box;
    }

    private static JsonNode onHost(RootContainer box, String task, String input) throws IOException {
        return client(box.api(RootContainer.KEY), task, input);
    }

    private static int best(JsonNode scores) {
        assertThat(scores).hasSize(3);
        return IntStream.range(0, scores.size())
                .boxed()
                .max(Comparator.comparingDouble(index -> scores.get(index).asDouble()))
                .orElseThrow();
    }

    @Test
    @LongTest
    void aBootedBoxGivesTheTokensThatItsEngineGivesOnTheHost() throws IOException {
        var model = RealModel.CHAT.quantised("Q8_0");
        JsonNode expected;
        try (var box = new RootContainer()) {
            expected = onHost(servingOnHost(box, model), "chat", "");
        }
        for (var form : List.of("whole", "streamed")) {
            assertThat(expected.get(form).get("text").asString()).isEqualTo(ANSWER);
            assertThat(expected.get(form).get("tokens").size()).isGreaterThan(6);
        }

        try (var vm = SharedImage.boot(spec -> spec)) {
            vm.awaitHealthy();
            new Operator(new Cli(work), vm).box("model", "add", model).succeeded();

            var got = client(vm.api(), "chat", "");

            assertThat(got.get("model").asString()).isEqualTo("SmolLM2-135M-Instruct-Q8_0");
            assertThat(got.get("whole")).isEqualTo(expected.get("whole"));
            assertThat(got.get("streamed")).isEqualTo(expected.get("streamed"));
        }
    }

    @Test
    @LongTest
    void tryPrintsTheAnswerOfASplitModelFromAHub() throws IOException {
        var parts = Files.createDirectory(work.resolve("parts"));
        SharedImage.onHost()
                .readOnly(RealModel.CHAT.quantised("Q8_0"), "/model.gguf")
                .writable(parts, "/parts")
                .run("llama-gguf-split", "--split-max-size", "60M", "/model.gguf", "/parts/chat-Q8_0");
        TestModels.publishOnHub(work.resolve("hub"), "lab/chat", parts);
        var project = SharedImage.project("try-model");
        project.write();

        try (var hub = new FileServer(work.resolve("hub"))) {
            var result = project.cli.env("HF_ENDPOINT", hub.address()).run("try", "--model", "hf:lab/chat:Q8_0");

            assertThat(result.succeeded().out()).contains("answer: " + ANSWER, "model add hf:lab/chat:Q8_0");
        }
    }

    @Test
    void anEmbeddingModelPutsTheAnswerNearestToTheQuestion() throws IOException {
        try (var box = new RootContainer()) {
            servingOnHost(box, RealModel.EMBEDDING.gguf());

            assertThat(best(onHost(box, "embed", ""))).isOne();
        }
    }

    @Test
    void aModelThatNeedsItsWholeInputAtOnceEmbedsUpToItsContext() throws IOException {
        var model = Files.write(
                work.resolve("long.gguf"), TestModels.withNumber(ShapedModel.qwen3(1), "qwen3.context_length", 2048));
        try (var box = new RootContainer()) {
            // Each letter is a token.
            assertThat(servingOnHost(box, model).api(RootContainer.KEY).embed("a".repeat(2000)))
                    .isNotEmpty();
        }
    }

    @Test
    void aRerankerPutsTheAnswerFirst() throws IOException {
        try (var box = new RootContainer()) {
            servingOnHost(box, RealModel.RERANKING.gguf());

            assertThat(best(onHost(box, "rerank", ""))).isOne();
        }
    }

    @Test
    @LongTest
    void aModelThatSeesNamesAPicturesColour() throws IOException {
        Files.write(work.resolve("mmproj-F16.gguf"), RealModel.VISION.quickProjector());
        try (var box = new RootContainer()) {
            servingOnHost(box, Files.copy(RealModel.VISION.gguf(), work.resolve("sees.gguf")));

            assertThat(onHost(box, "look", Base64.getEncoder().encodeToString(RealModel.greenPicture()))
                            .asString())
                    .containsIgnoringCase("green");
        }
    }
}
