package onebit.os.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.api.NewModel;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.engine.Engine;
import onebit.os.gguf.GgufWriter;
import onebit.os.gguf.ProbeModel;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From what a person types to the files that they mean. */
class SourcesTest {
    private static final byte[] MODEL = shaped("qwen35", 64).toBytes();

    @TempDir
    Path work;

    private static GgufWriter shaped(String architecture, int width) {
        return new GgufWriter()
                .put("general.architecture", architecture)
                .put(architecture + ".embedding_length", width)
                .zeros("token_embd.weight", width, 8);
    }

    private static byte[] projector(int width) {
        return new GgufWriter()
                .put("general.architecture", "clip")
                .put("clip.has_vision_encoder", true)
                .zeros("mm.0.weight", 16, width)
                .toBytes();
    }

    private Path write(String name, byte[] bytes) throws IOException {
        var file = work.resolve("files").resolve(name);
        Files.createDirectories(file.getParent());
        return Files.write(file, bytes);
    }

    private static List<String> names(Model model) {
        return NewModel.of(model).files().stream().map(file -> file.name()).toList();
    }

    private static Model onHub(FileServer hub, String source, Optional<String> token) throws IOException {
        return ModelSources.onWeb(source, Optional.empty(), Optional.empty(), new HuggingFace(hub.address(), token));
    }

    @ParameterizedTest
    @CsvSource({
        "Q4_K_M, m-Q4_K_M.gguf",
        "UD-Q4_K_M, m-UD-Q4_K_M.gguf",
        "q4_k_xl, m-UD-Q4_K_XL.gguf",
        "m-UD-Q4_K_M.gguf, m-UD-Q4_K_M.gguf",
        "F16, m-F16.gguf",
        "BF16/m-BF16-00002-of-00002.gguf, BF16/m-BF16-00001-of-00002.gguf",
        "Q8_0, m-q8_0.gguf",
        "m-q8_0-00001-of-00002.gguf, m-q8_0-00001-of-00002.gguf",
        "千问 7b.gguf, 千问 7b.gguf"
    })
    void aQuantOrANameAsListedPicksOneModel(String typed, String meant) {
        var listing = new GgufListing(List.of(
                "m-Q4_K_M.gguf",
                "m-UD-Q4_K_M.gguf",
                "m-UD-Q4_K_XL.gguf",
                "m-F16.gguf",
                "mmproj-F16.gguf",
                "BF16/m-BF16-00001-of-00002.gguf",
                "BF16/m-BF16-00002-of-00002.gguf",
                "m-q8_0-00001-of-00002.gguf",
                "m-q8_0-00002-of-00002.gguf",
                "m-q8_0.gguf",
                "千问 7b.gguf"));
        assertThat(listing.choose("o/r", typed)).isEqualTo(meant);
    }

    @Test
    void twoDifferentModelsAreNeverGuessedBetween() {
        var listing = new GgufListing(List.of("m-Q4_K_M.gguf", "m-instruct-Q4_K_M.gguf"));
        assertThatThrownBy(() -> listing.choose("o/r", "Q4_K_M")).hasMessageContaining("2 GGUF models");
    }

    @Test
    void theProjectorAndTheHeadComeFromTheRepository() throws IOException {
        write("Big-27B-UD-Q4_K_XL.gguf", MODEL);
        write("mmproj-BF16.gguf", projector(64));
        write("mmproj-F32.gguf", projector(64));
        write("mmproj-F16.gguf", projector(64));
        write("MTP/mtp-Big-27B-BF16.gguf", MODEL);
        write("MTP/mtp-Big-27B-Q8_0.gguf", MODEL);
        write("MTP/mtp-Big-4B-Q8_0.gguf", MODEL);
        TestModels.publishOnHub(work.resolve("hub"), "o/r", work.resolve("files"));
        var byAddress = Files.createDirectories(work.resolve("hub/o/r/resolve/main"));
        Files.write(byAddress.resolve("Big-27B-UD-Q4_K_XL.gguf"), MODEL);
        try (var hub = new FileServer(work.resolve("hub"))) {
            for (var source : List.of("hf:o/r", hub.address() + "o/r/blob/main/Big-27B-UD-Q4_K_XL.gguf")) {
                assertThat(names(onHub(hub, source, Optional.empty())))
                        .containsExactly("Big-27B-UD-Q4_K_XL.gguf", "mmproj-F16.projector", "mtp-Big-27B-Q8_0.mtp");
            }
            // A box.toml from before companions came along has one hash.
            var model = NewModel.of(onHub(hub, "hf:o/r", Optional.empty()));
            assertThat(model.pinnedTo(List.of(Sha256.of(MODEL)))).isEqualTo(model);
            assertThatThrownBy(() -> model.pinnedTo(List.of(Sha256.of(MODEL), Sha256.of(MODEL))))
                    .hasMessageContaining("another");
        }
    }

    @Test
    void aProjectorBesideAFileComesOnlyIfItIsClearlyThatModels() throws IOException {
        var model = write("eye-4b-Q4_K_M.gguf", MODEL);
        write("eye-4b-Q8_0.gguf", MODEL);
        write("mmproj-model-f16.gguf", projector(32));
        assertThat(names(ModelSources.file(model))).as("another width").hasSize(1);
        write("mmproj-model-f16.gguf", Arrays.copyOf(projector(64), 1000));
        assertThat(names(ModelSources.file(model))).as("cut short").hasSize(1);
        write("mmproj-model-f16.gguf", projector(64));
        assertThat(names(ModelSources.file(model))).endsWith("mmproj-model-f16.projector");
        var other = write("other.gguf", MODEL);
        assertThat(names(ModelSources.file(model))).as("one of two models").hasSize(1);
        var own = write("eye-4b.mmproj-Q8_0.gguf", projector(64));
        assertThat(names(ModelSources.file(other))).hasSize(1);

        var hash = Optional.of(Sha256.of(MODEL));
        assertThat(ModelSources.find(model.toString(), Optional.empty(), hash).parts())
                .extracting(Model.Part::sha256)
                .containsExactly(hash, Optional.empty());
        assertThatThrownBy(() -> ModelSources.file(own)).hasMessageContaining("is a projector");
    }

    @Test
    void anyFileNameGivesAModelOfItsOwn() throws IOException {
        var files = List.of(
                "модель.gguf",
                "другая.gguf",
                "千问-7b.gguf",
                "百川-7b.gguf",
                "probe.gguf",
                ".gguf",
                "---.GGUF",
                "no ending",
                "a\\b\n$(c).gguf",
                "head.mtp",
                "x".repeat(240) + "a.gguf",
                "x".repeat(240) + "b.gguf");
        var byName = new HashMap<String, String>();
        for (var file : files) {
            var model = ModelSources.file(write(file, MODEL));
            assertThat(names(model)).singleElement().asString().matches("[A-Za-z0-9][\\w.-]*\\.gguf");
            assertThat(byName.put(model.name(), file)).isNull();
        }
        assertThat(byName).containsEntry("probe-model", "probe.gguf");
        assertThat(names(ModelSources.file(TestModels.split(MODEL, work, "模型").getLast())))
                .allMatch(name -> name.matches("model-\\w{6}-0000[12]-of-00002\\.gguf"));
    }

    @Test
    void aFileThatIsCutShortIsRefusedFromItsHeader() throws IOException {
        var whole = ProbeModel.gguf();
        for (int missing : List.of(1, whole.length / 2)) {
            var cut = write("cut.gguf", Arrays.copyOf(whole, whole.length - missing));
            assertThatThrownBy(() -> ModelSources.file(cut)).hasMessageContaining("cut.gguf is cut short");
        }
        try (var web = new FileServer(work.resolve("files"))) {
            assertThatThrownBy(() -> onHub(web, web.address() + "cut.gguf", Optional.empty()))
                    .hasMessageContaining("is cut short");
        }
        var parts = TestModels.split(whole, work, "split");
        var renamed = Files.copy(parts.getFirst(), work.resolve("renamed.gguf"));
        assertThatThrownBy(() -> ModelSources.file(renamed)).hasMessageContaining("one of 2 parts");
        Files.write(parts.getLast(), Arrays.copyOf(MODEL, MODEL.length - 9));
        assertThatThrownBy(() -> ModelSources.file(parts.getFirst()))
                .hasMessageContaining("00002-of-00002.gguf is cut short");
    }

    @ParameterizedTest
    @CsvSource({"31, stock, no longer", "31, hrx, no longer", "139, stock, a fork"})
    void aTensorTypeThatTheEngineLacksIsRefusedInAnyPart(int type, String engine, String hint) throws IOException {
        var parts = TestModels.split(MODEL, work, "m");
        int at = new String(MODEL, ISO_8859_1).indexOf("token_embd.weight") + "token_embd.weight".length() + 4 + 2 * 8;
        Files.write(
                parts.getLast(), Io.littleEndian(MODEL.clone()).putInt(at, type).array());
        var header = ModelSources.file(parts.getFirst()).header();
        assertThatThrownBy(() -> ModelFit.requireTypes("m", header, Engine.profileOf(engine, "")))
                .hasMessageContaining("type " + type)
                .isInstanceOfSatisfying(
                        BadInput.class, failure -> assertThat(failure.fix()).contains(hint));
    }

    @Test
    void theTokenThatTheHubsClientSavedIsFound() throws IOException {
        var variables = new HashMap<String, String>();
        Shared.write(work.resolve(".cache/huggingface/token"), "of-home\n");
        Shared.write(work.resolve("own/token"), "of-hf-home");
        Shared.write(work.resolve("broken"), "two\nlines");
        assertThat(savedToken(variables)).contains("of-home");
        variables.put("HF_HOME", "~/own");
        assertThat(savedToken(variables)).contains("of-hf-home");
        variables.put("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
        assertThat(savedToken(variables)).isEmpty();
        variables.clear();
        variables.put("HF_TOKEN_PATH", work.resolve("broken").toString());
        assertThat(savedToken(variables)).isEmpty();
    }

    private Optional<String> savedToken(Map<String, String> variables) {
        return HuggingFace.savedToken(name -> Optional.ofNullable(variables.get(name)), work);
    }

    @Test
    void aGatedRepositorySaysToAcceptItsTerms() throws IOException {
        write("m.gguf", MODEL);
        TestModels.publishOnHub(work.resolve("hub"), "o/r", work.resolve("files"));
        try (var hub = new FileServer(work.resolve("hub"))) {
            hub.forbidden.add(onHub(hub, "hf:o/r", Optional.empty())
                    .parts()
                    .getFirst()
                    .source()
                    .getPath());
            assertThatThrownBy(() -> onHub(hub, "hf:o/r", Optional.empty()))
                    .isInstanceOfSatisfying(
                            BadInput.class,
                            failure -> assertThat(failure.fix()).contains("accept its terms", "HF_TOKEN"));
            assertThatThrownBy(() -> onHub(hub, "hf:o/r", Optional.of("mine")))
                    .isInstanceOfSatisfying(
                            BadInput.class,
                            failure -> assertThat(failure.fix()).contains("accept its terms", "your token"));
        }
    }
}
