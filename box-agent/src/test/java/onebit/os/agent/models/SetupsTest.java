package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.gguf.GgufWriter;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelSetup;
import onebit.os.model.ModelSources;
import onebit.os.model.Planner;
import onebit.os.model.SetupFile;
import onebit.os.profile.EngineProfile;
import org.junit.jupiter.api.Test;

/** Each model gets its setup, whoever stored it. */
class SetupsTest extends ModelScene {
    private static final long GIB = 1L << 30;

    /** 128 KiB for each token. */
    private static GgufWriter longModel() {
        return new GgufWriter()
                .put("general.architecture", "llama")
                .put("llama.context_length", 1 << 20)
                .put("llama.block_count", 32)
                .put("llama.embedding_length", 1024)
                .put("llama.attention.head_count", 8);
    }

    private static SetupFile setup(TestBox box, String name) throws IOException {
        return SetupFile.read(box.path(STATE + "models/" + name)).orElseThrow();
    }

    private static void catchUp(TestBox box) throws IOException {
        box.agent.models.setupRefresh.run();
    }

    /** Boots with it as the default, on a GPU of this size. */
    private static void boot(TestBox box, long gpuSize) throws IOException {
        new FakeHardware(box).gpu(gpuSize, 0, 0);
        box.boot();
        Files.createDirectories(box.path("/run/1bit-engines/m"));
    }

    private static void flashed(TestBox box) throws IOException {
        var models = new BoxModels(box).equip().plant("m", true);
        Files.write(models.file("m"), longModel().toBytes());
        var engine = EngineProfile.parse(Files.readString(box.path(EngineProfile.PATH)));
        var plan = Planner.forUnknownBox(ModelSources.file(models.file("m")).contents(), EngineOptions.DEFAULT, engine);
        box.write(STATE + "models/m/options", plan.optionsText());
        box.write(STATE + "models/m/" + SetupFile.NAME, plan.file().text());
        box.write(STATE + "models/m/" + SetupFile.PROVISIONAL, "");
        boot(box, 64 * GIB);
    }

    private static void embedsForTheFirstVersion(TestBox box) throws IOException {
        var models = new BoxModels(box).equip().plant("m", true);
        Files.write(models.file("m"), longModel().put("llama.pooling_type", 1).toBytes());
        boot(box, 64 * GIB);
    }

    @Test
    void aFlashedModelGetsTheContextThatEachBoxAllows() throws IOException {
        flashed(box);
        assertThat(box.engines.optionsOf("m")).containsExactly("--ctx-size", "32768");
        catchUp(box);
        assertThat(box.engines.optionsOf("m")).containsExactly("--ctx-size", "131072");
        assertThat(box.path(STATE + "models/m/" + SetupFile.PROVISIONAL)).doesNotExist();

        boot(box, 64 * GIB);
        catchUp(box);
        assertThat(box.engines.log).isEmpty();

        boot(box, 8 * GIB);
        catchUp(box);
        assertThat(box.engines.optionsOf("m")).containsExactly("--ctx-size", "16384");
    }

    @Test
    void theContextStaysTheBoxsOwnWhateverInterruptsItsChange() throws IOException {
        var mishap = new Mishap(SetupsTest::flashed, SetupsTest::catchUp, (box, _) -> {
            if (!box.power.isFull()) {
                boot(box, 8 * GIB);
                catchUp(box);
                assertThat(box.engines.optionsOf("m")).containsExactly("--ctx-size", "16384");
            }
            assertThat(box.engines.ready()).containsExactly("m");
        });
        mishap.cutThePower();
        mishap.fillTheDisk();
    }

    @Test
    void whatAnOlderVersionChoosesStays() throws IOException {
        flashed(box);
        catchUp(box);
        box.write(STATE + "models/m/options", "--threads\n2\n-c\n4096\n");
        boot(box, 8 * GIB);
        catchUp(box);
        assertThat(box.path(STATE + "models/m/options")).hasContent("--threads\n2\n-c\n4096");
        assertThat(setup(box, "m").arguments()).containsExactly("--ctx-size", "4096", "--threads", "2");
        assertThat(setup(box, "m").options()).containsExactly("--threads", "2", "-c", "4096");
    }

    @Test
    void anOlderVersionsEmbeddingModelIsRestartedAsOneAfterTheTrial() throws IOException {
        embedsForTheFirstVersion(box);
        box.write("/run/1bit/trial", "");
        catchUp(box);
        assertThat(setup(box, "m").setup().kind()).isEqualTo(ModelKind.EMBEDDING);
        assertThat(box.engines.log).isEmpty();
        Files.delete(box.path("/run/1bit/trial"));
        catchUp(box);
        assertThat(box.engines.optionsOf("m"))
                .containsExactly("--embeddings", "--ubatch-size", "2048", "--ctx-size", "2048");
        assertThat(box.path(STATE + "models/m/options")).hasContent("--ctx-size\n2048");
    }

    @Test
    void aModelThatFailsWithItsNewSetupRunsAsItDidBefore() throws IOException {
        box.engines.badOptions.add("--embeddings");
        embedsForTheFirstVersion(box);
        catchUp(box);
        assertThat(box.engines.ready()).containsExactly("m");
        assertThat(box.engines.optionsOf("m")).containsExactly("--ctx-size", "2048");
    }

    @Test
    void neitherABadHeaderNorAnOddNameStopsTheOthers() throws IOException {
        models.plant("bad", false).plant("ru", false).plant("probe", false);
        Files.writeString(models.file("bad"), "GGUF");
        Files.move(models.file("ru"), models.file("ru").resolveSibling(".gguf"));
        catchUp(box);
        assertThat(setup(box, "old").setup().context()).isEqualTo(2048);
        box.call(new ModelRequest.Use("ru", Optional.empty()));
        box.call(new ModelRequest.Remove("probe"));
        assertThat(models.list()).noneMatch(line -> line.startsWith("probe"));
        assertThat(box.engines.ready()).contains("ru");
    }

    @Test
    void aProjectorIsStoredWhereOlderVersionsDoNotLook() throws IOException {
        var projector = new GgufWriter()
                .put("clip.has_vision_encoder", true)
                .put("clip.vision.projection_dim", 1024)
                .toBytes();
        Files.write(work.resolve("mmproj-F16.gguf"), projector);
        var model = NewModel.of(ModelSources.file(Files.write(work.resolve("sees.gguf"), BoxModels.gguf("sees")))
                .withLocalHashes());
        box.call(new ModelRequest.Prepare(model, EngineOptions.DEFAULT));
        for (var file : model.files()) {
            box.call(
                    new ModelRequest.UploadFile("sees", file, 0, file.size()),
                    file.name().equals("sees.gguf") ? BoxModels.gguf("sees") : projector);
        }
        box.call(add(model));

        assertThat(box.path(STATE + "models/sees/mmproj-F16.projector")).hasBinaryContent(projector);
        assertThat(box.engines.optionsOf("sees")).startsWith("--mmproj", STATE + "models/sees/mmproj-F16.projector");
        assertThat(box.path(STATE + "models/sees/options")).hasContent("--ctx-size\n2048");
        assertThat(box.agent.models.list().getLast().files()).isEqualTo(model.files());
    }

    @Test
    void aNewContextLeavesTheOtherOptionsAndTheOwnersFigure() throws IOException {
        var options = new EngineOptions(Optional.empty(), List.of("--threads", "2"), Optional.of(GIB));
        box.call(new ModelRequest.Add(ModelSource.of(publish("new").toString()), options, true));
        box.call(use("new", 512));
        assertThat(box.engines.optionsOf("new")).containsExactly("--ctx-size", "512", "--threads", "2");
        assertThat(setup(box, "new").setup()).isEqualTo(new ModelSetup(ModelKind.CHAT, false, false, 512, GIB));
    }
}
