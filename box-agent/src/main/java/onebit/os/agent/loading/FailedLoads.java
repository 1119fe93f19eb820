package onebit.os.agent.loading;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Time;
import onebit.os.base.Failed;

/** Backs off after a load that failed unattended, so that a client's retries do not keep evicting other models. */
final class FailedLoads {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(30);
    private static final int MOST_DOUBLINGS = 5;

    private final Time time;
    private final Map<String, Entry> entries = new ConcurrentSkipListMap<>();

    private record Entry(String problem, int count, Duration until) {}

    FailedLoads(Time time) {
        this.time = time;
    }

    Failed add(String model, String reason) {
        var problem = "%s did not load: %s"
                .formatted(
                        model, reason.strip().lines().reduce("its engine exited without a message", (_, last) -> last));
        Journal.error(problem);
        var earlier = entries.get(model);
        int count = earlier == null ? 0 : Math.min(earlier.count() + 1, MOST_DOUBLINGS);
        entries.put(model, new Entry(problem, count, time.uptime().plus(FIRST_PAUSE.multipliedBy(1L << count))));
        return failure(model, problem);
    }

    void requireNoPause(String model) {
        var entry = entries.get(model);
        if (entry != null && isPaused(model)) {
            throw failure(model, entry.problem());
        }
    }

    boolean isPaused(String model) {
        var entry = entries.get(model);
        return entry != null && time.uptime().compareTo(entry.until()) < 0;
    }

    boolean has(String model) {
        return entries.containsKey(model);
    }

    void forget(String model) {
        entries.remove(model);
    }

    List<String> problems() {
        return entries.values().stream().map(Entry::problem).toList();
    }

    private static Failed failure(String model, String problem) {
        return new Failed(
                problem, "`1bit-os box HOST model load %s` tries again at once, and says more".formatted(model));
    }
}
