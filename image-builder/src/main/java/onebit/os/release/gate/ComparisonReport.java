package onebit.os.release.gate;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Difference;
import onebit.os.base.Json;
import onebit.os.base.Markdown;
import onebit.os.base.Text;

/**
 * An old image's engine against a new one's, on one machine.
 *
 * @param device "GPU" or "CPU"
 * @param powerMode each power mode that was in effect during a round
 * @param faults why a model could not be run on the new engine
 * @param oldFaults the same for the old one, whose failure the new one may be meant to fix
 * @param waiver the owner's reason to accept a slow-down, or empty
 */
public record ComparisonReport(
        GateReport.Subject before,
        GateReport.Subject after,
        String device,
        String powerMode,
        String temperature,
        List<Replies> replies,
        List<Speed> speeds,
        List<String> faults,
        List<String> oldFaults,
        String waiver) {
    private static final int TOKENS_SHOWN = 6;

    /** The tokens of each side's greedy reply to one prompt. */
    public record Replies(String model, String prompt, List<String> before, List<String> after) {
        List<String> cells() {
            var name = "reply %s %s".formatted(prompt, model);
            int at = Arrays.mismatch(before.toArray(), after.toArray());
            return at < 0
                    ? List.of(
                            name, Text.count(before.size(), "token"), Text.count(after.size(), "token"), "none", "SAME")
                    : List.of(name, from(before, at), from(after, at), "from token " + (at + 1), "DIFFERS");
        }

        private static String from(List<String> tokens, int at) {
            return at == tokens.size()
                    ? "its end"
                    : Markdown.code(tokens.stream().skip(at).limit(TOKENS_SHOWN).collect(joining()));
        }
    }

    /** {@code test} is llama-bench's name for it, such as pp512. */
    public record Speed(String model, String test, SpeedSamples samples) {
        String name() {
            return test + " " + model;
        }

        List<String> cells() {
            return Stream.of(
                            List.of(name()),
                            samples.cells(),
                            List.of("%s, %d rounds"
                                    .formatted(
                                            samples.verdict(), samples.before().size())))
                    .flatMap(List::stream)
                    .toList();
        }
    }

    /** The reasons why the comparison fails. A different reply is not one: new GPU kernels may round differently. */
    @com.fasterxml.jackson.annotation.JsonProperty
    public List<String> failures() {
        return Stream.concat(faults.stream(), waiver.isEmpty() ? waivable().stream() : Stream.empty())
                .toList();
    }

    private List<String> waivable() {
        var slowDowns = speeds.stream()
                .filter(speed -> speed.samples().verdict() != SpeedSamples.Verdict.PASS)
                .map(speed -> speed.name()
                        + (speed.samples().verdict() == SpeedSamples.Verdict.SLOWER
                                ? " is slower"
                                : " is too noisy to judge"));
        return Stream.concat(oldFaults.stream(), slowDowns).toList();
    }

    public String markdown() {
        var pins = Difference.between(before.shortPins(), after.shortPins()).stream()
                .map(pin -> List.of(pin.name(), Markdown.code(pin.from()), Markdown.code(pin.to()), "", ""));
        var rows = Stream.of(
                        pins,
                        replies.stream().map(Replies::cells),
                        speeds.stream().map(Speed::cells))
                .flatMap(part -> part);
        boolean waived = !waiver.isEmpty() && !waivable().isEmpty();
        return "## %s against %s: %s\n\n%s\n%sOn the %s, power mode %s, Tctl at end %s. Speeds are the mean ± the standard deviation of interleaved rounds, and a change has its 95 %% interval.\n"
                .formatted(
                        Markdown.code(after.release().toString()),
                        Markdown.code(before.release().toString()),
                        !failures().isEmpty() ? "FAIL" : waived ? "WAIVED" : "PASS",
                        Markdown.table(List.of("what", "old", "new", "change", "result"), rows),
                        Stream.concat(
                                        Stream.concat(faults.stream(), oldFaults.stream())
                                                .map("Not compared: "::concat),
                                        waived ? Stream.of("Waived: " + waiver) : Stream.empty())
                                .map(line -> Markdown.plain(line) + "\n\n")
                                .collect(joining()),
                        device,
                        powerMode,
                        temperature);
    }

    /**
     * Saves in a subfolder, since `promote` reads every JSON file in the reports folder as a gate report. Returns the
     * Markdown file.
     */
    public Path saveIn(Path reports) throws IOException {
        var stem = after.release().file("against-" + before.release().version());
        var folder = reports.resolve("comparisons");
        AtomicFile.writeString(folder.resolve(stem + ".json"), Json.pretty(this));
        AtomicFile.writeString(folder.resolve(stem + ".md"), markdown());
        return folder.resolve(stem + ".md");
    }
}
