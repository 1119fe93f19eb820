package onebit.os.agent.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.function.Supplier;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.base.Failure;

/** Loads pinned models and unloads idle ones, without any request. */
public record BackgroundLoading(
        Machine machine, Engines engines, Sizes sizes, Loader loader, Supplier<Optional<Duration>> idleTime) {
    public void run() throws IOException {
        // A load would restart a gateway that an operator or the gate has stopped. The memory budget is not known until
        // the device (GPU or CPU) has been chosen.
        if (machine.isOnTrial() || !new Demand(machine.root()).gatewayRuns() || !Files.exists(machine.run("device"))) {
            return;
        }
        new LoadFigures(machine.root()).setBudget(sizes.budget());
        loader.repair(_ -> {});
        loadWhatBelongs();
        for (var model : engines.started()) {
            if (isIdleTooLong(model)) {
                loader.unloadIfIdle(model, () -> isIdleTooLong(model));
            }
        }
    }

    private void loadWhatBelongs() throws IOException {
        var models = new LinkedHashSet<String>();
        models.add(DefaultModel.inUse(machine.root()));
        Catalog.read(machine.root()).models().forEach(model -> models.add(model.name()));
        for (var model : models) {
            if (belongs(model) && !engines.started().contains(model)) {
                keepLoaded(model);
            } else if (loader.hasFailed(model)
                    && engines.started().contains(model)
                    && engines.state(model) == Engines.State.READY) {
                // systemd has restarted the engine, and this time it loaded.
                loader.failures.forget(model);
            }
        }
    }

    private void keepLoaded(String model) throws IOException {
        try {
            if (!new GpuLock(machine).isHeld()) {
                loader.keepLoaded(model, () -> belongs(model));
            }
        } catch (Failure e) {
            if (!loader.failures.isPaused(model)) {
                var _ = loader.failures.add(model, e.problem());
            }
        }
    }

    private boolean belongs(String model) throws IOException {
        boolean pinned = loader.loadedModels.isPinned(model);
        if (!loader.hasFailed(model)) {
            return pinned;
        }
        // Retry a failed load only if it needs no eviction, since it may well fail again.
        return (pinned || DefaultModel.inUse(machine.root()).equals(model))
                && !loader.failures.isPaused(model)
                && loader.loadedModels.roomFor(model, sizes.memoryOf(model)).fitsAsItIs();
    }

    private boolean isIdleTooLong(String model) throws IOException {
        var lastUse = loader.loadedModels.lastUse(model);
        var idle = machine.time().uptime().minus(lastUse);
        return idleTime.get().filter(limit -> idle.compareTo(limit) >= 0).isPresent()
                && !loader.loadedModels.isPinned(model)
                && !model.equals(DefaultModel.PROBE)
                && !new Demand(machine.root()).isBusy(model)
                && engines.state(model) == Engines.State.READY;
    }
}
