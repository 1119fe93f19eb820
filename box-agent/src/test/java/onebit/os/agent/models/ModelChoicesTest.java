package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.base.Json;
import onebit.os.model.EngineOptions;
import onebit.os.model.SuggestedModel;
import onebit.os.testing.FileServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class ModelChoicesTest {
    @TempDir
    Path work;

    private TestBox box;
    private FileServer hub;

    @BeforeEach
    void start() throws IOException {
        box = new TestBox();
        new BoxModels(box).equip();
        box.boot();
        BoxModels.publishOnHub(
                work.resolve("hub"),
                "lab/m",
                "m-Q4_K_M",
                "m-UD-Q4_K_M",
                "imatrix",
                "m-Q6_K-00001-of-00002",
                "BF16/m-BF16-00001-of-00002",
                "BF16/m-BF16-00002-of-00002");
        hub = new FileServer(work.resolve("hub"));
        box.fetcher.hub = Optional.of(hub.address());
    }

    @AfterEach
    void stop() throws IOException {
        box.close();
        hub.close();
    }

    private List<ModelRequest.Choice> choices(String source) {
        return box.call(new ModelRequest.Choices(ModelSource.of(source)));
    }

    @Test
    void eachWholeQuantisationIsOfferedAndArrivesAsItWasShown() {
        assertThat(choices("hf:lab/m:q4_k_m"))
                .filteredOn(ModelRequest.Choice::asked)
                .extracting(ModelRequest.Choice::name)
                .containsExactly("m-Q4_K_M");
        var all = choices("hf:lab/m");
        assertThat(all)
                .extracting(ModelRequest.Choice::name)
                .containsExactlyInAnyOrder("m-Q4_K_M", "m-UD-Q4_K_M", "m-BF16");
        assertThat(box.call(new ModelRequest.ListModels())).isEmpty();
        for (var choice : all) {
            box.call(new ModelRequest.Add(ModelSource.of(choice.source()), EngineOptions.DEFAULT, false));
            assertThat(box.call(new ModelRequest.ListModels()))
                    .filteredOn(model -> model.name().equals(choice.name()))
                    .singleElement()
                    .satisfies(model -> {
                        assertThat(model.size()).isEqualTo(choice.size());
                        assertThat(model.serving().orElseThrow().setup()).contains(choice.setup());
                    });
        }
    }

    @Test
    void anAddressIsOneChoiceWhichSaysWhyItDoesNotFit() throws IOException {
        new FakeHardware(box).memory(256L << 20);
        Files.write(work.resolve("hub/one.gguf"), BoxModels.gguf("one"));
        assertThat(choices(hub.address() + "one.gguf"))
                .singleElement()
                .satisfies(choice -> assertThat(choice.refusal().orElseThrow()).contains("one needs about"));
    }

    @Test
    void theBuiltInSuggestionsAreValidAndOnlyThoseThatFitAreShown() throws IOException {
        var text = Files.readString(Path.of("../overlays/page" + SuggestedModel.PATH));
        var registry = Json.MAPPER
                .readTree(Path.of("../registry/architectures.json"))
                .get("gguf_architectures")
                .get("stock");
        assertThat(SuggestedModel.parse(Path.of("built-in"), text))
                .allSatisfy(model -> assertThat(registry.valueStream().map(JsonNode::asString))
                        .contains(model.architecture().orElseThrow()));

        box.write(SuggestedModel.PATH, text.replace("\"qwen3\"", "\"llama\"").replace("\"gpt-oss\"", "\"llama\""));
        assertThat(box.call(new ModelRequest.Suggested()))
                .extracting(SuggestedModel::name)
                .containsExactly("Qwen3 4B", "Qwen3 Embedding 0.6B");
    }
}
