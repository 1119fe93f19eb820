package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.tuning.BatchContest;
import onebit.os.agent.tuning.PromptTimer;
import onebit.os.agent.tuning.Sample;
import onebit.os.engine.Engine;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelFit;
import onebit.os.model.ModelSources;
import onebit.os.model.Planner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The measuring of `model tune`, on the image's llama-server. Which size wins here says nothing. */
@LongTest
class RealTuningTest {
    @TempDir
    Path work;

    private Sample measure(Path file, int size) throws IOException {
        var model = ModelSources.file(file);
        var plan = new Planner(
                        model.contents(),
                        new EngineOptions(Optional.of(1024), List.of()),
                        Engine.profileOf("stock", ""),
                        new ModelFit.Memory(false, 8L << 30, 0, 0),
                        Optional.of(size))
                .plan("");
        try (var engine = new HostEngine(model, plan.arguments(), work)) {
            assertThat(engine.log()).containsPattern("n_ubatch += " + size + "\n");
            return new PromptTimer(engine.address()).measure(512, size);
        }
    }

    @Test
    void eachSizeIsTimedInEachRound() throws IOException {
        var probe = Files.write(work.resolve("alphabet.gguf"), ProbeModel.gguf());

        var contest = BatchContest.run(512, List.of(256), size -> measure(probe, size));

        assertThat(contest.faults()).isEmpty();
        assertThat(contest.samples())
                .containsOnlyKeys(256, 512)
                .allSatisfy((_, samples) -> assertThat(samples)
                        .hasSize(BatchContest.ROUNDS)
                        .allMatch(sample ->
                                sample.tokensPerSecond() > 0 && !sample.answer().isEmpty()));
        assertThat(contest.table()).doesNotContain("answers");
    }

    /** Or no size could ever win. */
    @Test
    void aRealModelGoesOnWithThePromptAlikeAtAnySize() throws IOException {
        var model = RealModel.CHAT.quantised("Q8_0");

        assertThat(measure(model, 256).answer())
                .contains("beside the")
                .isEqualTo(measure(model, 512).answer());
    }
}
