package onebit.os.release.gate;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.IoErrors;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import org.apache.commons.io.function.IOFunction;

/** Runs the gate's models on an old image's engine and a new one's, one at a time. */
public final class Comparison {
    /** A long reply gives a small difference in the arithmetic time to change a token. */
    private static final List<Question> PROMPTS = Stream.concat(
                    Question.KNOWN.stream(),
                    Stream.of(
                            new Question("story", "Write a long story about a lighthouse keeper.", "", false),
                            new Question("sorting", "Explain step by step how merge sort works.", "", false),
                            Question.NEEDLE))
            .toList();

    private final GateShell before;
    private final GateShell after;
    private final List<ComparisonReport.Replies> replies = new ArrayList<>();
    private final List<ComparisonReport.Speed> speeds = new ArrayList<>();
    private final Set<String> powerModes = new LinkedHashSet<>();

    private static final class OldEngineFailed extends IOException {
        OldEngineFailed(IOException cause) {
            super("on the old engine, " + IoErrors.reason(cause), cause);
        }
    }

    public Comparison(GateShell before, GateShell after) {
        this.before = before;
        this.after = after;
    }

    /** Refuses, before an image is unpacked or sent, settings that give nothing to compare. */
    public static void requireModels(GateSettings settings) throws IOException {
        var fix = "give each model under [[gate.models]], and its hash in the manifest";
        if (settings.models().isEmpty()) {
            throw new BadInput("the settings name no model to compare with", fix);
        }
        for (var model : settings.models()) {
            settings.checksums().faultOf(model.file()).ifPresent(fault -> {
                throw new BadInput(fault, fix);
            });
        }
    }

    public ComparisonReport run(GateSettings settings, String waiver) throws IOException {
        var old = before.subject();
        var now = after.subject();
        var device = after.usesGpu() ? "GPU" : "CPU";
        var faults = new ArrayList<String>();
        var oldFaults = new ArrayList<String>();
        for (var model : settings.models()) {
            try {
                var sides = List.of(ModelUnderTest.of(before, model), ModelUnderTest.of(after, model));
                compareReplies(model.name(), sides);
                compareSpeeds(model.name(), sides);
            } catch (IOException e) {
                (e instanceof OldEngineFailed ? oldFaults : faults).add(model.name() + ": " + IoErrors.reason(e));
            }
        }
        return new ComparisonReport(
                old,
                now,
                device,
                powerModes.isEmpty() ? "unknown" : String.join(" and ", powerModes),
                Gate.orUnknown(() -> after.run("temperature")).text(),
                replies,
                speeds,
                faults,
                oldFaults,
                waiver);
    }

    private void compareReplies(String model, List<ModelUnderTest> sides) throws IOException {
        Progress.step("Asking " + model + " on both engines");
        var now = on(sides.getLast(), Comparison::ask);
        var old = on(sides.getFirst(), Comparison::ask);
        old.forEach((prompt, tokens) ->
                replies.add(new ComparisonReport.Replies(model, prompt, tokens, now.getOrDefault(prompt, List.of()))));
    }

    private <T> T on(ModelUnderTest side, IOFunction<ModelUnderTest, T> work) throws IOException {
        try {
            return work.apply(side);
        } catch (IOException e) {
            throw side.shell().equals(before) ? new OldEngineFailed(e) : e;
        }
    }

    private static Map<String, List<String>> ask(ModelUnderTest model) throws IOException {
        var tokens = new LinkedHashMap<String, List<String>>();
        try {
            model.startEngine();
            for (var question : PROMPTS) {
                try {
                    var reply = model.client().ask(question).tokens();
                    Malformed.unless(!reply.isEmpty(), "the reply to '%s' has no tokens".formatted(question.name()));
                    tokens.put(question.name(), reply);
                } catch (EngineClient.TooLong _) {
                    // Skips the prompt. The model's context is the same on both engines, so both skip it.
                }
            }
            return tokens;
        } finally {
            model.stopEngine();
        }
    }

    /** The sides take turns to go first, so that a machine which heats up slows both alike. */
    private void compareSpeeds(String model, List<ModelUnderTest> sides) throws IOException {
        var byTest = new TreeMap<String, SpeedSamples>();
        ModelUnderTest.SPEED_TESTS.forEach(test -> byTest.put(test, SpeedSamples.empty()));
        for (int round = 0; round < SpeedSamples.MAX_ROUNDS; round++) {
            var tests = stillToTime(byTest);
            if (tests.isEmpty()) {
                break;
            }
            Progress.step("Timing %s, round %d".formatted(model, round + 1));
            powerModes.add(after.run("power_mode").text());
            for (int side : round % 2 == 0 ? List.of(0, 1) : List.of(1, 0)) {
                on(sides.get(side), one -> one.timeOnce(tests)).forEach((test, rate) -> {
                    var samples = requireNonNull(byTest.get(test));
                    (side == 0 ? samples.before() : samples.after()).add(rate);
                });
            }
        }
        byTest.forEach((test, samples) -> speeds.add(new ComparisonReport.Speed(model, test, samples)));
    }

    /** The tests with no verdict yet, or none once one of them is slower. */
    private static List<String> stillToTime(SortedMap<String, SpeedSamples> byTest) {
        if (byTest.values().stream().anyMatch(samples -> samples.verdict() == SpeedSamples.Verdict.SLOWER)) {
            return List.of();
        }
        return byTest.entrySet().stream()
                .filter(test -> test.getValue().verdict() == SpeedSamples.Verdict.UNDECIDED)
                .map(Map.Entry::getKey)
                .toList();
    }
}
