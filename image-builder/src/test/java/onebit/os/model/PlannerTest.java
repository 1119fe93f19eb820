package onebit.os.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.engine.Engine;
import onebit.os.gguf.GgufHeader;
import onebit.os.gguf.GgufWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the box chooses. MemoryEstimateTest judges the figures behind it by the real engine. */
class PlannerTest {
    private static final long GIB = 1L << 30;

    private String engine = "stock";
    private ModelFit.Memory box = gpu(120, 1);
    private final Map<String, Long> files = new HashMap<>(Map.of("m.gguf", GIB));

    private static ModelFit.Memory gpu(long sharedGib, long vramGib) {
        return new ModelFit.Memory(true, 128 * GIB, sharedGib * GIB, vramGib * GIB);
    }

    /** Each layer has 8 cached heads of width 128, which is 4 KiB for each token. */
    private static GgufWriter model(String architecture, int layers, int context) {
        return new GgufWriter()
                .put("general.architecture", architecture)
                .put(architecture + ".context_length", context)
                .put(architecture + ".block_count", layers)
                .put(architecture + ".embedding_length", 8192)
                .put(architecture + ".attention.head_count", 64)
                .put(architecture + ".attention.head_count_kv", 8);
    }

    private static GgufWriter large() {
        return model("llama", 80, 131_072);
    }

    private static GgufWriter encoder(int context) {
        return model("bert", 6, context).put("bert.attention.causal", false);
    }

    private static GgufWriter withHead(String architecture) {
        return model(architecture, 80, 131_072)
                .put(architecture + ".nextn_predict_layers", 1)
                .zeros("blk.79.nextn.enorm.weight", 8);
    }

    private static GgufHeader header(GgufWriter model) throws IOException {
        return GgufHeader.read(new ByteArrayInputStream(model.toBytes()));
    }

    private Planner planner(GgufHeader header, EngineOptions options) throws IOException {
        return new Planner(
                new ModelContents("m", header, files), options, Engine.profileOf(engine, ""), box, Optional.empty());
    }

    private Planner planner(GgufWriter model, int context, String... flags) throws IOException {
        return planner(header(model), new EngineOptions(Optional.of(context), List.of(flags)));
    }

    private ModelPlan plan(GgufWriter model, String... flags) throws IOException {
        return planner(header(model), new EngineOptions(Optional.empty(), List.of(flags)))
                .plan("");
    }

    private String arguments(GgufWriter model, String... flags) throws IOException {
        return String.join(" ", plan(model, flags).arguments());
    }

    @Test
    void theContextIsAsLargeAsTheModelAndAQuarterOfTheMemoryAllow() throws IOException {
        // 30 GiB at 320 KiB for each token.
        assertThat(arguments(large())).isEqualTo("--ctx-size 98304");
        assertThat(plan(large(), "-ctk", "q8_0", "--cache_type_v", "q8_0")
                        .setup()
                        .context())
                .isEqualTo(131_072);
        box = gpu(24, 1);
        assertThat(plan(large()).setup().context()).isEqualTo(19_456);
    }

    @Test
    void theContextShrinksToFitBesideTheWeights() throws IOException {
        files.put("m.gguf", 115 * GIB);
        assertThat(plan(large()).setup().context()).isBetween(8192L, 16_384L);
        assertThat(plan(large()).setup().memory()).isBetween(120 * GIB - GIB / 8, 120 * GIB);
    }

    @Test
    void eachSlotHasTheWholeContextAndOlderVersionsSeeOnlyOne() throws IOException {
        var small = plan(model("llama", 30, 40_960));
        assertThat(small.arguments()).containsExactly("--parallel", "3", "--ctx-size", "122880");
        assertThat(small.optionsText()).isEqualTo("--ctx-size\n40960\n");
        assertThat(small.setup().context()).isEqualTo(40_960);

        var own = planner(large(), 8192, "--parallel", "2").plan("");
        assertThat(own.arguments()).containsExactly("--ctx-size", "8192", "--parallel", "2");
        assertThat(own.setup().context()).isEqualTo(4096);
        assertThat(arguments(model("llama", 30, 40_960), "-np", "2")).isEqualTo("--ctx-size 81920 -np 2");

        engine = "hrx";
        assertThat(arguments(model("llama", 30, 40_960))).isEqualTo("--ctx-size 40960");
    }

    @Test
    void gemma4sWindowsKeepItsWholeContextSmall() throws IOException {
        var slides =
                IntStream.range(0, 60).mapToObj(layer -> layer % 6 == 5 ? 0 : 1).toList();
        var gemma = model("gemma4", 60, 262_144)
                .put("gemma4.attention.sliding_window", 1024)
                .putInts("gemma4.attention.sliding_window_pattern", slides)
                .putInts(
                        "gemma4.attention.head_count_kv",
                        slides.stream().map(window -> window == 1 ? 16 : 4).toList());
        for (var part : List.of("key", "value")) {
            gemma.put("gemma4.attention.%s_length".formatted(part), 512)
                    .put("gemma4.attention.%s_length_swa".formatted(part), 256);
        }
        assertThat(planner(gemma, 131_072).estimate().cache()).isBetween(11 * GIB, 12 * GIB);
        // The engine's own 32 checkpoints would take 25 GiB.
        assertThat(arguments(gemma)).isEqualTo("--ctx-checkpoints 2 --ctx-size 262144");
    }

    @Test
    void theHeaderTellsTheKinds() throws IOException {
        engine = "hrx";
        assertThat(arguments(encoder(8192).put("bert.pooling_type", 2)))
                .isEqualTo("--embeddings --ubatch-size 8192 --batch-size 8192 --ctx-size 8192");
        assertThat(arguments(encoder(512))).isEqualTo("--embeddings --pooling mean --ctx-size 512");
        assertThat(arguments(encoder(512).zeros("cls.output.weight", 8))).isEqualTo("--reranking --ctx-size 512");
        assertThat(plan(model("qwen3", 4, 512).put("qwen3.pooling_type", 4))
                        .setup()
                        .kind())
                .isEqualTo(ModelKind.RERANKING);
        assertThat(plan(model("llada", 4, 512)
                                .put("llada.attention.causal", false)
                                .zeros("output.weight", 8))
                        .setup()
                        .kind())
                .isEqualTo(ModelKind.CHAT);
    }

    @Test
    void theOwnersFlagsAreNeitherRepeatedNorOverruled() throws IOException {
        engine = "hrx";
        assertThat(arguments(encoder(1024), "--embeddings", "--pooling", "cls", "-ub", "64"))
                .isEqualTo("--ctx-size 1024 --embeddings --pooling cls -ub 64");
        assertThat(plan(large(), "--embedding").setup().kind()).isEqualTo(ModelKind.EMBEDDING);
        assertThat(arguments(withHead("qwen35"), "--no-mtp")).isEqualTo("--ctx-size 131072 --no-mtp");
    }

    @Test
    void aProjectorIsUsedUnlessItIsTurnedOff() throws IOException {
        files.put("p.projector", GIB);
        assertThat(arguments(large())).startsWith("--mmproj /var/lib/1bit/models/m/p.projector ");
        assertThat(plan(large()).setup().sees()).isTrue();
        assertThat(plan(large()).setup().memory()
                        - plan(large(), "--no-mmproj").setup().memory())
                .isGreaterThan(GIB);
        assertThat(arguments(large(), "--no-mmproj")).doesNotContain("mmproj");
        assertThat(arguments(large(), "--mmproj", "/own.gguf")).doesNotContain("p.projector");
    }

    @Test
    void eachEngineDraftsInItsOwnWords() throws IOException {
        assertThat(arguments(withHead("qwen35"))).startsWith("--spec-type draft-mtp --ctx-size");
        assertThat(plan(withHead("qwen35"), "--spec-type", "none").setup().drafts())
                .isFalse();
        assertThat(plan(withHead("exaone-moe")).setup().drafts()).isFalse();
        // Some converters keep the key and drop the tensors.
        assertThat(plan(model("qwen35", 80, 512).put("qwen35.nextn_predict_layers", 1))
                        .setup()
                        .drafts())
                .isFalse();
        engine = "hrx";
        assertThat(plan(withHead("qwen35")).setup().drafts()).isTrue();
        assertThat(arguments(withHead("qwen35"))).isEqualTo("--ctx-size 131072");
        assertThat(arguments(withHead("exaone-moe"))).startsWith("--no-mtp ");
        files.put("h.mtp", GIB);
        assertThat(arguments(model("qwen35", 8, 512))).startsWith("--mtp /var/lib/1bit/models/m/h.mtp ");
    }

    private void fit(long gib, int context, long sharedGib, long vramGib) throws IOException {
        files.put("m.gguf", gib * GIB);
        box = gpu(sharedGib, vramGib);
        planner(large(), context).requireFit();
    }

    @Test
    void aRefusalNamesWhatWouldHelp() throws IOException {
        fit(100, 32_768, 120, 1);
        fit(60, 32_768, 27, 96);
        assertThatThrownBy(() -> fit(90, 131_072, 120, 1))
                .isInstanceOfSatisfying(
                        BadInput.class, failure -> assertThat(failure.fix()).contains("smaller --context", "--memory"))
                .hasMessageContainingAll("130.", "120.0 GiB");
        engine = "hrx";
        fit(80, 32_768, 120, 1);
        assertThatThrownBy(() -> fit(60, 32_768, 27, 96))
                .hasMessageContaining("the firmware sets 96.0 GiB aside as VRAM");
        assertThatThrownBy(() -> fit(200, 32_768, 27, 96)).hasMessageNotContaining("firmware");
    }

    @Test
    void theOwnersFigureReplacesTheEstimate() throws IOException {
        var own = planner(header(large()), new EngineOptions(Optional.of(1 << 20), List.of(), Optional.of(9 * GIB)));
        own.requireFit();
        assertThat(own.plan("").setup().memory()).isEqualTo(9 * GIB);
        var huge = planner(header(large()), new EngineOptions(Optional.empty(), List.of(), Optional.of(200 * GIB)));
        assertThatThrownBy(huge::requireFit).hasMessageContaining("200.0 GiB");
    }

    @Test
    void noNumbersInAHeaderOverflowAPlan() throws IOException {
        var random = new Random(1);
        var extremes = new long[] {0, 1, -1, 1L << 31, (1L << 32) - 1, Long.MAX_VALUE, Long.MIN_VALUE};
        var sound = header(withHead("qwen35")
                .put("qwen35.attention.sliding_window", 1024)
                .put("qwen35.attention.sliding_window_pattern", 2)
                .put("qwen35.full_attention_interval", 4)
                .put("qwen35.pooling_type", 0)
                .put("qwen35.ssm.state_size", 128)
                .put("qwen35.ssm.inner_size", 128));
        for (int round = 0; round < 100; round++) {
            var numbers = new HashMap<>(sound.numbers());
            numbers.replaceAll(
                    (_, value) -> random.nextInt(4) == 0 ? extremes[random.nextInt(extremes.length)] : value);
            var setup = planner(
                            new GgufHeader(sound.texts(), numbers, sound.lists(), sound.tensors()),
                            EngineOptions.DEFAULT)
                    .plan("")
                    .setup();
            assertThat(setup.memory()).as("%s", numbers).isGreaterThan(GIB);
            assertThat(setup.context()).as("%s", numbers).isBetween(1L, (long) Integer.MAX_VALUE);
        }
    }

    @Test
    void aSetupFileIsReadAsItWasWrittenOrNotAtAll(@TempDir Path folder) throws IOException {
        var file =
                plan(withHead("qwen35"), "--chat-template", " a  b ", "").file().after(7);
        Files.writeString(folder.resolve(SetupFile.NAME), file.text() + "of-a-newer-version 1\n");
        assertThat(SetupFile.read(folder)).contains(file);
        for (var damaged : List.of("", "\0\0\0", file.text().substring(0, 30), file.text() + "kind speech\n")) {
            Files.writeString(folder.resolve(SetupFile.NAME), damaged);
            assertThat(SetupFile.read(folder)).isEmpty();
        }
    }
}
