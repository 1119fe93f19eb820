package onebit.os.agent.loading;

import static java.util.stream.Collectors.toCollection;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import onebit.os.agent.machine.Machine;
import onebit.os.base.Task;
import onebit.os.base.TryLater;

/** Closes models to new requests, and waits for their running answers to end. {@link #close()} reopens them. */
final class Drain implements Closeable {
    static final Duration PATIENCE = Duration.ofMinutes(5);
    static final Duration POLL = Duration.ofMillis(5);

    private final Machine machine;
    private final Demand demand;
    private final Waiter waiter;
    private final Duration deadline;
    private final Set<String> closed = new TreeSet<>();

    Drain(Machine machine, Waiter waiter) {
        this.machine = machine;
        this.waiter = waiter;
        demand = new Demand(machine.root());
        deadline = machine.time().uptime().plus(PATIENCE);
    }

    /** Returns the models to evict, once they are closed and idle. The choice is redone as answers end. */
    List<String> makeRoom(EvictionPlan room) throws IOException {
        var loaded = room.others().stream().map(EvictionPlan.Loaded::name).toList();
        while (true) {
            var leaving = room.toUnload(busyOf(loaded), closed);
            if (areIdle(leaving, _ -> room.stillBusy(busyOf(loaded)))) {
                return leaving;
            }
            Task.sleep(POLL);
        }
    }

    void await(Collection<String> models) throws IOException {
        while (!areIdle(models, Drain::stillAnswering)) {
            Task.sleep(POLL);
        }
    }

    /** Closes the model only if no request uses it or waits for it. Returns whether it is closed and idle. */
    boolean closeIfIdle(String model) throws IOException {
        if (demand.isBusy(model) || demand.isWanted(model)) {
            return false;
        }
        close(model);
        return !demand.isBusy(model);
    }

    private boolean areIdle(Collection<String> models, Function<Set<String>, TryLater> refusal) throws IOException {
        for (var model : models) {
            close(model);
        }
        var busy = busyOf(models);
        if (busy.isEmpty()) {
            return true;
        }
        if (machine.time().uptime().compareTo(deadline) >= 0) {
            throw refusal.apply(busy);
        }
        waiter.tell("waiting for the answers of %s to end".formatted(String.join(", ", busy)));
        return false;
    }

    private void close(String model) throws IOException {
        closed.add(model);
        ModelFlag.CLOSED.put(machine.root(), model);
    }

    private Set<String> busyOf(Collection<String> models) {
        return models.stream().filter(demand::isBusy).collect(toCollection(TreeSet::new));
    }

    private static TryLater stillAnswering(Set<String> busy) {
        return new TryLater(
                "an answer of %s is still running after %d minutes, and nothing was changed"
                        .formatted(String.join(", ", busy), PATIENCE.toMinutes()),
                "try again when it has ended");
    }

    void openAllBut(String model) throws IOException {
        for (var other : List.copyOf(closed)) {
            if (!other.equals(model)) {
                ModelFlag.CLOSED.remove(machine.root(), other);
                closed.remove(other);
            }
        }
    }

    @Override
    public void close() throws IOException {
        openAllBut("");
    }
}
