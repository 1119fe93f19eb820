package onebit.os.agent.loading;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.base.TryLater;

/**
 * Decides which models to evict so that another fits. It changes nothing.
 *
 * @param others the loaded models, except the one that is to be loaded
 */
record EvictionPlan(String model, long need, long budget, List<Loaded> others) {
    record Loaded(String name, long memory, boolean pinned, Duration lastUse) {}

    /** Refuses a model for which no waiting would make room. */
    void requirePossible() {
        if (need > budget) {
            throw new BadInput(
                    "%s needs about %s, and the box's models can take %s"
                            .formatted(model, Text.size(need), Text.size(budget)),
                    "give it a smaller --context with `model set`, or correct the estimate there with --memory");
        }
        if (need + memoryOf(Loaded::pinned) > budget) {
            throw refusal("are pinned", Loaded::pinned, "unpin one with `model unpin`");
        }
    }

    boolean fitsAsItIs() {
        return need + memoryOf(_ -> true) <= budget;
    }

    /** Picks enough models to evict, least recently used first. Busy ones come last, draining ones before the rest. */
    List<String> toUnload(Set<String> busy, Set<String> draining) {
        var candidates = others.stream()
                .filter(other -> !other.pinned())
                .sorted(Comparator.comparing((Loaded other) -> busy.contains(other.name()))
                        .thenComparing(other -> busy.contains(other.name()) && !draining.contains(other.name()))
                        .thenComparing(Loaded::lastUse))
                .toList();
        long lacking = need + memoryOf(_ -> true) - budget;
        var chosen = new ArrayList<Loaded>();
        for (var candidate : candidates) {
            if (lacking > 0) {
                chosen.add(candidate);
                lacking -= candidate.memory();
            }
        }
        // Evicting a large model can make it unnecessary to evict the small ones that were picked before it.
        var names = new ArrayList<String>();
        for (var one : chosen.reversed()) {
            if (lacking + one.memory() <= 0) {
                lacking += one.memory();
            } else {
                names.addFirst(one.name());
            }
        }
        return names;
    }

    TryLater stillBusy(Set<String> busy) {
        return refusal(
                "are pinned or still answering",
                other -> other.pinned() || busy.contains(other.name()),
                "try again when their answers have ended");
    }

    private TryLater refusal(String why, Predicate<Loaded> inTheWay, String fix) {
        return new TryLater(
                "%s needs about %s, and only %s of %s is left beside the models that %s: %s"
                        .formatted(
                                model,
                                Text.size(need),
                                Text.size(Math.max(0, budget - memoryOf(inTheWay))),
                                Text.size(budget),
                                why,
                                others.stream()
                                        .filter(inTheWay)
                                        .map(other -> "%s (%s)".formatted(other.name(), Text.size(other.memory())))
                                        .collect(joining(", "))),
                fix);
    }

    private long memoryOf(Predicate<Loaded> which) {
        return others.stream().filter(which).mapToLong(Loaded::memory).sum();
    }
}
