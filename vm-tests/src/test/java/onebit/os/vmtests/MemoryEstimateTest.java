package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.Io;
import onebit.os.engine.Engine;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelFit;
import onebit.os.model.ModelSources;
import onebit.os.model.Planner;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The box's estimate, beside the buffers that the image's llama-server reports with the box's own arguments. */
class MemoryEstimateTest {
    private static final double MIB = 1 << 20;
    private static final ModelFit.Memory BOX = new ModelFit.Memory(false, 8L << 30, 0, 0);

    @TempDir
    Path work;

    private static double sum(String log, String figure) {
        return Pattern.compile(figure + " += +([\\d.]+) MiB")
                .matcher(log)
                .results()
                .mapToDouble(found -> Double.parseDouble(found.group(1)))
                .sum();
    }

    /** Returns the engine's log. */
    private String judge(Path file, int context, String flags) throws IOException {
        var model = ModelSources.file(file);
        var options = new EngineOptions(Optional.of(context), List.of(StringUtils.split(flags)));
        var planner = new Planner(model.contents(), options, Engine.profileOf("stock", ""), BOX, Optional.empty());
        try (var engine = new HostEngine(model, planner.plan("").arguments(), work)) {
            var log = engine.log();
            assertThat(engine.isAlive()).as(log).isTrue();
            double cache = sum(log, "(?:KV|RS) buffer size");
            // Some weights are listed twice, as mapped and as repacked for this host's CPU.
            double real = cache
                    + sum(log, "CPU_Mapped model buffer size")
                    + sum(log.replace("model size: ", "projector = "), "projector")
                    + sum(log, "(?:compute|output) buffer size");
            var estimate = planner.estimate();
            System.out.printf(
                    Locale.ROOT,
                    "%s %d %s: estimated %.0f MiB, took %.0f MiB%n",
                    model.name(),
                    context,
                    flags,
                    (double) estimate.total() / MIB,
                    real);
            assertThat((double) estimate.cache() / MIB).isCloseTo(cache, withinPercentage(1));
            assertThat((double) estimate.total() / MIB).isCloseTo(real, withinPercentage(15));
            return log;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "gemma3, 16384, ''",
        "gemma3, 16384, --cache-type-k q8_0 --cache-type-v q4_0",
        "gemma3, 4096, --swa-full",
        "gemma3, 8192, --flash-attn off",
        "gemma3, 8192, --kv-unified --parallel 3",
        "gemma4, 16384, --ubatch-size 1024",
        "deepseek2, 4096, ''",
        "deepseek2, 8192, -ctk q8_0 -ctv q8_0",
        "mamba2, 8192, ''",
        "qwen35, 8192, ''",
        "pools-last, 8192, ''",
        "pools-mean, 4096, ''"
    })
    void aGeneratedModelTakesWhatWasEstimated(String shape, int context, String flags) throws IOException {
        var gguf = switch (shape) {
            case "gemma3" -> ShapedModel.gemma3();
            case "gemma4" -> ShapedModel.gemma4();
            case "deepseek2" -> ShapedModel.deepseek2();
            case "mamba2" -> ShapedModel.mamba2();
            case "qwen35" -> ShapedModel.qwen35(true, false);
            default -> ShapedModel.qwen3(shape.equals("pools-last") ? 3 : 1);
        };
        judge(Files.write(work.resolve(shape + ".gguf"), gguf), context, flags);
    }

    @Test
    void theEngineDraftsWithAHeadInTheModelsFileOrBesideIt() throws IOException {
        var own = Files.write(work.resolve("own.gguf"), ShapedModel.qwen35(true, true));
        assertThat(judge(own, 8192, "")).contains("draft-mtp");

        Files.write(work.resolve("mtp-bare-Q8_0.gguf"), ShapedModel.qwen35(false, true));
        var bare = Files.write(work.resolve("bare.gguf"), ShapedModel.qwen35(true, false));
        assertThat(judge(bare, 8192, "")).contains("draft-mtp", "mtp-bare-Q8_0.mtp");
    }

    @Test
    void theRealModelsTakeWhatWasEstimated() throws IOException {
        judge(RealModel.CHAT.quantised("Q8_0"), 8192, "");
        judge(RealModel.CHAT.gguf(), 2048, "-ctk q4_0 -ctv q4_0");
        judge(RealModel.EMBEDDING.gguf(), 512, "");
        judge(RealModel.RERANKING.gguf(), 512, "");
        Files.createSymbolicLink(work.resolve("mmproj-F16.gguf"), RealModel.VISION.projector());
        assertThat(judge(
                        Files.createSymbolicLink(work.resolve("sees.gguf"), RealModel.VISION.gguf()),
                        2048,
                        "--no-warmup"))
                .contains("mmproj-F16.projector");
    }

    /** When a newer llama.cpp fails this, raise the number in StockEngine. */
    @Test
    void theProfileKnowsWhereTheEnginesTensorTypesEnd() throws IOException {
        int count = Engine.profileOf("stock", "").models().tensorTypes();
        var gguf = ShapedModel.mamba2();
        var name = "output_norm.weight";
        Io.littleEndian(gguf).putInt(new String(gguf, ISO_8859_1).indexOf(name) + name.length() + 4 + 8, count);
        try (var engine =
                new HostEngine(ModelSources.file(Files.write(work.resolve("m.gguf"), gguf)), List.of(), work)) {
            assertThat(engine.log()).contains("invalid ggml type %d. should be in [0, %1$d)".formatted(count));
        }
    }
}
