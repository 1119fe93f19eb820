package onebit.os.agent.loading;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/**
 * Admits models by memory. Every load and unload goes through here, one at a time and in the order of arrival, so no
 * model starves. No engine is stopped while it answers. A change that fails, or whose agent dies, is undone: what was
 * unloaded for it is loaded again.
 */
public final class Loader {
    /** How long a request waits for the changes before its own. */
    static final Duration FOR_A_TURN = Duration.ofMinutes(10);

    /** How long to wait for the gateway to lease the engine that it asked for. */
    private static final Duration FOR_THE_GATEWAY = Duration.ofSeconds(10);

    /** For the GPU's driver, which frees an engine's memory a moment after the engine has ended. */
    private static final Duration FOR_THE_DRIVER = Duration.ofSeconds(3);

    private final Machine machine;
    private final Path root;
    private final Engines engines;
    private final Sizes sizes;
    private final Demand demand;
    private final GpuLock gpuLock;
    private final ChangeQueue turns = new ChangeQueue();
    final FailedLoads failures;
    final LoadedModels loadedModels;
    private volatile boolean measuring;
    private String lastLoaded = "";

    /** Engine options to use in place of the stored ones, and the memory that the model needs with them. */
    public record Tried(List<String> arguments, long memory) {}

    public Loader(Machine machine, Engines engines, Sizes sizes) {
        this.machine = machine;
        this.root = machine.root();
        this.engines = engines;
        this.sizes = sizes;
        demand = new Demand(root);
        gpuLock = new GpuLock(machine);
        failures = new FailedLoads(machine.time());
        loadedModels = new LoadedModels(machine, engines, sizes, failures);
    }

    /** Loads a model that requests are waiting for. It returns early once no request waits any more. */
    public void want(String model) throws IOException {
        var waiter = new Waiter(_ -> {}, () -> demand.isWanted(model));
        var deadline = machine.time().uptime().plus(FOR_A_TURN);
        IORunnable whileWaiting = () -> {
            waiter.requireThere();
            if (measuring) {
                throw gpuIsTaken();
            }
            if (machine.time().uptime().compareTo(deadline) >= 0) {
                throw new TryLater(
                        "%s has waited for %d minutes behind other work on the models"
                                .formatted(model, FOR_A_TURN.toMinutes()),
                        "try again; `1bit-os box HOST status` shows what the box is doing");
            }
        };
        try {
            // The trial has the engines to itself, and judges the version by the default model and the probe.
            while (machine.isOnTrial()) {
                whileWaiting.run();
                Task.sleep(Duration.ofMillis(100));
            }
            failures.requireNoPause(model);
            inTurn(whileWaiting, () -> {
                waiter.requireThere();
                return loadUnattended(model, waiter);
            });
        } catch (Waiter.Gone _) {
            // The gateway asks again for the next request.
        }
    }

    /**
     * Runs {@code commit} once the model answers, and undoes the load if that throws.
     *
     * @throws Engines.NotLoaded after what was unloaded for it has been loaded again
     */
    public void load(String model, Optional<Tried> tried, Context context, IORunnable commit) throws IOException {
        withTurn(context, waiter -> admit(model, tried, waiter, commit));
    }

    /** For a model whose stored options have changed. */
    public void reloadIfLoaded(String model, Context context) throws IOException {
        withTurn(context, waiter -> {
            if (loadedModels.names().contains(model)) {
                try (var _ = takeGpu();
                        var drain = new Drain(machine, waiter)) {
                    undoUnfinished();
                    replace(model, Optional.empty(), sizes.memoryOf(model), drain, waiter, IORunnable.noop());
                }
            }
        });
    }

    /** Runs {@code work} unless the model is loaded, and meanwhile keeps it from loading. Returns whether it ran. */
    public boolean whileUnloaded(String model, Context context, IORunnable work) throws IOException {
        return inTurn(telling(new Waiter(context)), () -> {
            if (loadedModels.names().contains(model)) {
                return false;
            }
            work.run();
            failures.forget(model);
            return true;
        });
    }

    public void unload(String model, Context context) throws IOException {
        withTurn(context, waiter -> {
            try (var drain = new Drain(machine, waiter)) {
                if (loadedModels.names().contains(model)) {
                    drain.await(List.of(model));
                    stopFor(model, "");
                }
            }
        });
    }

    /** Unloads the model, and has {@code delete} run before any request can ask for it again. */
    public void remove(String model, Context context, IORunnable delete) throws IOException {
        withTurn(context, waiter -> {
            try (var drain = new Drain(machine, waiter)) {
                if (loadedModels.names().contains(model)
                        || DefaultModel.inUse(root).equals(model)) {
                    drain.await(List.of(model));
                    ModelFlag.CHANGING.put(root, model);
                    stopFor(model, model);
                }
                delete.run();
                ModelFlag.UNLOADED.remove(root, model);
                failures.forget(model);
            } finally {
                undoIfGpuIsFree();
            }
        });
    }

    /** Unloads the probe once the box has a model of its own. The probe stays loaded if a client keeps using it. */
    public void retireProbe(Context context) throws IOException {
        withTurn(context, waiter -> {
            try (var drain = new Drain(machine, waiter)) {
                if (loadedModels.names().contains(DefaultModel.PROBE)) {
                    drain.await(List.of(DefaultModel.PROBE));
                    loadedModels.stop(DefaultModel.PROBE);
                }
            } catch (TryLater _) {
                // The probe is small, and is evicted when its memory is needed.
            }
            ModelFlag.UNLOADED.remove(root, DefaultModel.PROBE);
        });
    }

    /**
     * Gives {@code work} the GPU alone, with every engine stopped and the GPU lock held. It may load and unload this
     * one model as it likes, and no request reaches that engine. Afterwards all that was loaded is loaded again.
     */
    public <T> T alone(String model, Context context, IOSupplier<T> work) throws IOException {
        var waiter = new Waiter(context);
        return inTurn(telling(waiter), () -> {
            try (var _ = takeGpu();
                    var drain = new Drain(machine, waiter)) {
                undoUnfinished();
                var loaded = loadedModels.names();
                drain.await(loaded);
                drain.await(List.of(model));
                ModelFlag.CHANGING.put(root, model);
                measuring = true;
                try {
                    for (var other : loaded) {
                        stopFor(other, model);
                    }
                    return work.get();
                } finally {
                    measuring = false;
                    undoUnfinished();
                }
            }
        });
    }

    /** Reopens the models that an earlier agent closed, since the changes that it was making ended with it. */
    public void recover() throws IOException {
        for (var model : ModelFlag.CLOSED.models(root)) {
            ModelFlag.CLOSED.remove(root, model);
        }
    }

    public boolean isUnfinished() throws IOException {
        return !ModelFlag.CHANGING.models(root).isEmpty();
    }

    /** Undoes a change whose agent died. */
    public void repair(Context context) throws IOException {
        if (isUnfinished()) {
            withTurn(context, _ -> undoIfGpuIsFree());
        }
    }

    /** The models that count against the memory budget. */
    public Set<String> loaded() throws IOException {
        return loadedModels.names();
    }

    public boolean hasFailed(String model) {
        return failures.has(model);
    }

    public List<String> problems() {
        return failures.problems();
    }

    /** For a model that is to be loaded with no request for it. */
    void keepLoaded(String model, IOSupplier<Boolean> stillWanted) throws IOException {
        withTurn(_ -> {}, waiter -> {
            if (stillWanted.get()) {
                loadUnattended(model, waiter);
            }
        });
    }

    void unloadIfIdle(String model, IOSupplier<Boolean> stillIdle) throws IOException {
        withTurn(_ -> {}, waiter -> {
            try (var drain = new Drain(machine, waiter)) {
                if (loadedModels.names().contains(model) && drain.closeIfIdle(model) && stillIdle.get()) {
                    stopFor(model, "");
                }
            }
        });
    }

    private boolean loadUnattended(String model, Waiter waiter) throws IOException {
        failures.requireNoPause(model);
        if (!isStored(model)) {
            throw new BadInput("the box has no model " + model, "GET /v1/models lists those that it has");
        }
        try {
            admit(model, Optional.empty(), waiter, IORunnable.noop());
            return true;
        } catch (Engines.NotLoaded e) {
            throw failures.add(model, String.valueOf(e.getMessage()));
        }
    }

    private void admit(String model, Optional<Tried> tried, Waiter waiter, IORunnable commit) throws IOException {
        if (tried.isEmpty() && !isUnfinished() && answers(model)) {
            commit.run();
            failures.forget(model);
            ModelFlag.UNLOADED.remove(root, model);
        } else {
            try (var _ = takeGpu();
                    var drain = new Drain(machine, waiter)) {
                undoUnfinished();
                if (tried.isPresent()) {
                    replace(model, tried.map(Tried::arguments), tried.get().memory(), drain, waiter, commit);
                } else if (answers(model)) {
                    commit.run();
                } else {
                    var room = possibleRoom(model, sizes.memoryOf(model));
                    change(room, drain.makeRoom(room), Optional.empty(), drain, waiter, commit);
                }
            }
        }
        lastLoaded = model;
    }

    // A busy engine counts as answering, since one with very many clients has no thread left for /health.
    private boolean answers(String model) throws IOException {
        return engines.started().contains(model)
                && (demand.isBusy(model) || engines.state(model) == Engines.State.READY);
    }

    private void replace(
            String model, Optional<List<String>> arguments, long memory, Drain drain, Waiter waiter, IORunnable commit)
            throws IOException {
        var room = possibleRoom(model, memory);
        // The model stays closed until the commit, so no client is served with options that are then rolled back.
        drain.await(List.of(model));
        var leaving = new ArrayList<>(drain.makeRoom(room));
        if (loadedModels.names().contains(model)) {
            leaving.add(model);
        }
        change(room, leaving, arguments, drain, waiter, commit);
    }

    private EvictionPlan possibleRoom(String model, long need) throws IOException {
        var room = loadedModels.roomFor(model, need);
        room.requirePossible();
        return room;
    }

    private void change(
            EvictionPlan room,
            List<String> leaving,
            Optional<List<String>> arguments,
            Drain drain,
            Waiter waiter,
            IORunnable commit)
            throws IOException {
        var model = room.model();
        waiter.tell(
                leaving.stream().allMatch(model::equals)
                        ? "loading " + model
                        : "loading %s in place of %s".formatted(model, String.join(", ", leaving)));
        try {
            if (!leaving.isEmpty() || arguments.isPresent()) {
                ModelFlag.CHANGING.put(root, model);
            }
            for (var other : leaving) {
                stopFor(other, model);
            }
            drain.openAllBut(model);
            if (!leaving.isEmpty()) {
                pollFor(FOR_THE_DRIVER, () -> sizes.isFree(room.need()));
            }
            loadedModels.start(model, arguments);
            commit.run();
        } catch (IOException | Failure e) {
            if (!ModelFlag.UNLOADED.text(root, model).equals(model) && e instanceof Engines.NotLoaded) {
                ModelFlag.UNLOADED.remove(root, model);
            }
            undoUnfinished();
            throw e;
        }
        ModelFlag.UNLOADED.remove(root, model);
        ModelFlag.CHANGING.remove(root, model);
        for (var other : unloadedFor(model)) {
            ModelFlag.UNLOADED.put(root, other, "");
        }
    }

    private void stopFor(String leaving, String coming) throws IOException {
        ModelFlag.UNLOADED.put(root, leaving, coming);
        loadedModels.stop(leaving);
    }

    private List<String> unloadedFor(String model) throws IOException {
        var models = new ArrayList<String>();
        for (var other : ModelFlag.UNLOADED.models(root)) {
            if (ModelFlag.UNLOADED.text(root, other).equals(model)) {
                models.add(other);
            }
        }
        return models;
    }

    private void undoIfGpuIsFree() throws IOException {
        if (isUnfinished()) {
            try (var lock = gpuLock.tryTake().orElse(null)) {
                if (lock != null) {
                    undoUnfinished();
                }
            }
        }
    }

    private void undoUnfinished() throws IOException {
        for (var model : ModelFlag.CHANGING.models(root)) {
            if (engines.started().contains(model)) {
                try (var drain = new Drain(machine, new Waiter(_ -> {}))) {
                    drain.await(List.of(model));
                    loadedModels.stop(model);
                }
            }
            var earlier = new LinkedHashSet<>(unloadedFor(model));
            var byDefault = DefaultModel.inUse(root);
            if (!ModelFlag.UNLOADED.isOn(root, byDefault) && !failures.has(byDefault)) {
                earlier.add(byDefault);
            }
            for (var other : earlier) {
                bringBack(other);
            }
            ModelFlag.CHANGING.remove(root, model);
        }
    }

    private void bringBack(String model) throws IOException {
        if (model.equals(DefaultModel.PROBE)
                && !loadedModels.roomFor(model, sizes.memoryOf(model)).fitsAsItIs()) {
            // The probe replaces a removed model, so unlike the other models restored here it may not fit.
            ModelFlag.UNLOADED.put(root, model, "");
            return;
        }
        try {
            if (isStored(model) && !answers(model)) {
                loadedModels.start(model, Optional.empty());
            }
        } catch (Engines.NotLoaded e) {
            var _ = failures.add(model, String.valueOf(e.getMessage()));
        }
        ModelFlag.UNLOADED.remove(root, model);
    }

    private boolean isStored(String model) {
        return model.equals(DefaultModel.PROBE)
                || Files.isDirectory(root.resolve(Catalog.MODELS).resolve(model));
    }

    /** Lets the requests that waited for the last loaded model lease it before another change can close it. */
    private void awaitGateway() throws IOException {
        if (!lastLoaded.isEmpty()) {
            pollFor(FOR_THE_GATEWAY, () -> !demand.isWanted(lastLoaded));
            lastLoaded = "";
        }
    }

    // Counts real sleeps instead of reading the machine's clock, since it waits for another process.
    private static void pollFor(Duration patience, IOSupplier<Boolean> condition) throws IOException {
        for (long left = patience.dividedBy(Drain.POLL); left > 0 && !condition.get(); left--) {
            Task.sleep(Drain.POLL);
        }
    }

    private Closeable takeGpu() throws IOException {
        return gpuLock.tryTake().orElseThrow(Loader::gpuIsTaken);
    }

    private static TryLater gpuIsTaken() {
        return new TryLater("no model can load while a measurement has the GPU", "try again when it has ended");
    }

    private void withTurn(Context context, IOConsumer<Waiter> work) throws IOException {
        var waiter = new Waiter(context);
        inTurn(telling(waiter), () -> {
            work.accept(waiter);
            return true;
        });
    }

    private <T> T inTurn(IORunnable whileWaiting, IOSupplier<T> work) throws IOException {
        return turns.take(whileWaiting, () -> {
            awaitGateway();
            return work.get();
        });
    }

    private static IORunnable telling(Waiter waiter) {
        return () -> waiter.tell("waiting for another model to load");
    }
}
