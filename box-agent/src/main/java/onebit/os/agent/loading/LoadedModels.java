package onebit.os.agent.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import onebit.os.agent.loading.LoadFigures.Counter;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.base.Text;
import onebit.os.settings.ModelRole;

/** The models that count against the memory budget. It starts and stops engines with no locking or draining. */
final class LoadedModels {
    private final Machine machine;
    private final Path root;
    private final Engines engines;
    private final Sizes sizes;
    private final FailedLoads failures;
    private final LoadFigures figures;
    private final Map<String, Duration> loadedAt = new ConcurrentHashMap<>();

    LoadedModels(Machine machine, Engines engines, Sizes sizes, FailedLoads failures) {
        this.machine = machine;
        this.root = machine.root();
        this.engines = engines;
        this.sizes = sizes;
        this.failures = failures;
        figures = new LoadFigures(root);
    }

    SortedSet<String> names() throws IOException {
        var names = new TreeSet<>(engines.started());
        for (var model : ModelFlag.LOADED.models(root)) {
            if (names.contains(model) || engines.state(model) != Engines.State.STOPPED) {
                names.add(model);
            } else {
                // A gate or an operator has stopped it. Asking systemd again would slow each load.
                ModelFlag.LOADED.remove(root, model);
            }
        }
        // The boot starts the default model by itself, so count it even if it has not started yet.
        var byDefault = DefaultModel.inUse(root);
        if (!ModelFlag.UNLOADED.isOn(root, byDefault) && !failures.has(byDefault)) {
            names.add(byDefault);
        }
        return names;
    }

    EvictionPlan roomFor(String model, long need) throws IOException {
        var others = new ArrayList<EvictionPlan.Loaded>();
        for (var name : names()) {
            if (!name.equals(model)) {
                others.add(new EvictionPlan.Loaded(name, sizes.memoryOf(name), isPinned(name), lastUse(name)));
            }
        }
        return new EvictionPlan(model, need, sizes.budget(), others);
    }

    boolean isPinned(String model) {
        return Files.exists(root.resolve(Catalog.MODELS).resolve(model).resolve(ModelRole.PINNED));
    }

    /** For an unused model that the boot or an earlier agent loaded, this is when this agent first saw it. */
    Duration lastUse(String model) throws IOException {
        var used = new Demand(root).lastUse(model);
        var loaded = loadedAt.computeIfAbsent(model, _ -> used.orElseGet(machine.time()::uptime));
        return used.filter(time -> time.compareTo(loaded) > 0).orElse(loaded);
    }

    /** Starts the engine and waits until it answers. One that is already loading with the stored options is reused. */
    void start(String model, Optional<List<String>> arguments) throws IOException {
        var begun = machine.time().uptime();
        try {
            if (arguments.isPresent() || !finishesLoading(model)) {
                engines.load(model, arguments);
            }
        } catch (Engines.NotLoaded e) {
            figures.add(Counter.FAILED_LOADS, model, 1);
            throw e;
        }
        ModelFlag.LOADED.put(root, model);
        var now = machine.time().uptime();
        loadedAt.put(model, now);
        failures.forget(model);
        figures.add(Counter.LOADS, model, 1);
        figures.add(Counter.LOAD_MILLISECONDS, model, now.minus(begun).toMillis());
        Journal.info("Loaded %s in %s.".formatted(model, Text.seconds(now.minus(begun))));
    }

    private boolean finishesLoading(String model) throws IOException {
        if (!engines.started().contains(model) || engines.state(model) != Engines.State.LOADING) {
            return false;
        }
        try {
            engines.awaitLoaded(model);
            return true;
        } catch (Engines.NotLoaded _) {
            // An engine that is just ending looks like one that loads, so this is no failed load yet.
            return false;
        }
    }

    void stop(String model) throws IOException {
        engines.unload(model);
        ModelFlag.LOADED.remove(root, model);
        loadedAt.remove(model);
        figures.add(Counter.UNLOADS, model, 1);
        Journal.info("Unloaded %s.".formatted(model));
    }
}
