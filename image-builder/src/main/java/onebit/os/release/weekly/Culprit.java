package onebit.os.release.weekly;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.IOException;
import java.util.List;
import org.apache.commons.io.function.IOFunction;

/**
 * What the search for the change that broke a bump found.
 *
 * @param hold lines for the holds file, with which a bisect step passed; empty if there are none
 * @param steps how many bisect steps ran. Stored reports have it under its released name
 */
public record Culprit(
        String finding, String hold, @JsonProperty("trials") int steps) {
    enum Result {
        PASSES,
        FAILS,
        /** The time was up, or the host failed. */
        UNDECIDED
    }

    /** {@code step} runs one bisect step: it builds and tests with the given pins. */
    static Culprit search(Pinned good, Pinned bad, IOFunction<Pinned, Result> step) throws IOException {
        var lastGood = step.apply(good);
        if (lastGood != Result.PASSES) {
            return new Culprit(
                    lastGood == Result.FAILS
                            ? "The last good pins fail too, so the bump is not to blame: look at this machine, and at the branch's own commits."
                            : "The last good pins could not be tried in the time given, or the host failed meanwhile.",
                    "",
                    1);
        }
        var changes = good.changesTo(bad).stream()
                .filter(one -> !one.from().isEmpty() && !one.to().isEmpty())
                .toList();
        if (changes.isEmpty()) {
            return new Culprit("The last good pins pass, and the bump only added or removed packages.", "", 1);
        }
        // Holding back the first `fails` changes is not enough, and holding back the first `passes` is.
        int fails = 0;
        int passes = changes.size();
        int steps = 1;
        while (passes - fails > 1) {
            int middle = (fails + passes) / 2;
            var result = step.apply(good.holding(changes.subList(0, middle), bad));
            steps++;
            if (result == Result.UNDECIDED) {
                return new Culprit(
                        "The last good pins pass. The search was cut short; the culprit is among: "
                                + names(changes.subList(fails, passes)),
                        holds(good, changes.subList(0, passes)),
                        steps);
            }
            passes = result == Result.PASSES ? middle : passes;
            fails = result == Result.PASSES ? fails : middle;
        }
        var culprit = changes.get(fails);
        var found = "%s, from %s to %s".formatted(culprit.name(), culprit.from(), culprit.to());
        return step.apply(good.holding(List.of(culprit), bad)) == Result.PASSES
                ? new Culprit(
                        "The culprit is %s. With only that held, the failed step passes.".formatted(found),
                        holds(good, List.of(culprit)),
                        steps + 1)
                : new Culprit(
                        "One culprit is %s. Holding only that was not shown to be enough.".formatted(found),
                        holds(good, changes.subList(0, passes)),
                        steps + 1);
    }

    private static String names(List<Pinned.Change> changes) {
        return changes.stream().map(Pinned.Change::name).collect(joining(", "));
    }

    private static String holds(Pinned good, List<Pinned.Change> changes) {
        return changes.stream()
                .map(change -> good.holdFor(change, "The weekly job failed with " + change.to()))
                .collect(joining());
    }
}
