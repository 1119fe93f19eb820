package onebit.os.agent.models;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.loading.Loader;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.base.Failure;
import onebit.os.base.TryLater;
import onebit.os.model.SetupFile;
import org.apache.commons.io.function.IORunnable;

/** Sets up the models that `flash` or another version stored, and restarts an engine whose setup has changed. */
public final class SetupRefresh {
    private static final Context NOBODY = _ -> {};

    private final Machine machine;
    private final ModelStore store;
    private final Setups setups;
    private final Loader loader;
    private boolean hasSeenAll;

    SetupRefresh(Machine machine, ModelStore store, Setups setups, Loader loader) {
        this.machine = machine;
        this.store = store;
        this.setups = setups;
        this.loader = loader;
    }

    /** Call it periodically. Only the first call checks every model; after that, each load checks its own model. */
    public void run() throws IOException {
        if (!hasSeenAll) {
            setUpAll();
            hasSeenAll = true;
        }
        reloadOutdated();
    }

    /** One model that fails does not stop the others. */
    private void setUpAll() throws IOException {
        for (var folder : store.allStored()) {
            logging(folder.name(), () -> {
                if (!Files.exists(machine.run("device"))) {
                    // The GPU's memory is not known until its driver is there.
                    machine.systemd().start("1bit-gpu.service");
                }
                store.nameNamelessFile(folder);
                setups.current(folder.name());
            });
            folder.delete(SetupFile.PROVISIONAL);
        }
    }

    private void reloadOutdated() throws IOException {
        // A trial must test the engine that the boot has started, so do not reload it.
        if (machine.isOnTrial()) {
            return;
        }
        for (var name : setups.outdatedEngines()) {
            try {
                loader.reloadIfLoaded(name, NOBODY);
            } catch (TryLater _) {
                // Retry later: the model is still answering, or a measurement has the GPU.
                continue;
            } catch (IOException | Failure e) {
                Journal.error("%s did not load with its new setup: %s"
                        .formatted(name, Routes.problemOf(e).problem()));
                if (e instanceof Engines.NotLoaded) {
                    logging(name, () -> {
                        setups.keepToOptions(name);
                        loader.load(name, Optional.empty(), NOBODY, IORunnable.noop());
                    });
                }
            }
            setups.engineIsCurrent(name);
        }
    }

    private static void logging(String subject, IORunnable work) {
        try {
            work.run();
        } catch (IOException | Failure e) {
            Journal.error("%s could not be set up: %s"
                    .formatted(subject, Routes.problemOf(e).problem()));
        }
    }
}
