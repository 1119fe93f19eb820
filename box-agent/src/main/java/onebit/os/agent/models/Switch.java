package onebit.os.agent.models;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/**
 * Changes the model in use, one change at a time. Nothing is stored until the model has loaded, so after a failure or a
 * power cut the earlier one serves again. Meanwhile a link in /run names the model that is being tried: it sends no
 * request to the probe, and it tells the next agent that this one died in the middle.
 */
final class Switch {
    /** Longer than the deadline that the initrd sets for a trial. */
    private static final Duration TRIAL_PATIENCE = Duration.ofHours(1);

    private final Machine machine;
    private final Engines engines;
    private final ModelStore store;
    private final Path tried;
    private final Path inUse;
    private final ReentrantLock lock = new ReentrantLock(true);

    Switch(Machine machine, Engines engines, ModelStore store) {
        this.machine = machine;
        this.engines = engines;
        this.store = store;
        tried = machine.run("model");
        inUse = machine.state("model");
    }

    /** {@code options} is the text of a new options file. */
    void to(String name, Optional<String> options, Context context) throws IOException {
        awaitVerdict(context);
        alone(context, () -> change(name, options, context));
    }

    /** The status keeps a new model's failure, since its operator may have gone. */
    void toNew(String name, Context context) throws IOException {
        awaitVerdict(context);
        alone(context, () -> {
            try {
                change(name, Optional.empty(), context);
            } catch (IOException | Failure e) {
                store.stored(name).noteError(Routes.problemOf(e).problem());
                throw e;
            }
        });
    }

    /** The probe takes the place of the model in use. */
    void remove(String name, Context context) throws IOException {
        alone(context, () -> {
            if (!DefaultModel.inUse(machine.root()).equals(name)) {
                restoreIfUnfinished();
                store.delete(name);
                return;
            }
            if (machine.isOnTrial()) {
                throw onTrial();
            }
            restoreIfUnfinished();
            mark(name);
            Durable.delete(inUse);
            restore();
            store.delete(name);
        });
    }

    <T> T whileUnchanged(IOSupplier<T> work) throws IOException {
        lock.lock();
        try {
            return store.whileUnchanged(work);
        } finally {
            lock.unlock();
        }
    }

    /** On a trial the link is the verdict's. */
    boolean isUnfinished() {
        return !machine.isOnTrial() && Files.isSymbolicLink(tried);
    }

    void repair(Context context) throws IOException {
        alone(context, this::restoreIfUnfinished);
    }

    /** The verdict judges the version by the model that the box had. */
    void awaitVerdict(Context context) throws IOException {
        if (machine.isOnTrial()) {
            context.step("waiting for the new version to pass its trial");
            if (!machine.time().await(TRIAL_PATIENCE, () -> !machine.isOnTrial())) {
                throw onTrial();
            }
        }
    }

    private void change(String name, Optional<String> options, Context context) throws IOException {
        boolean isProbe = name.equals(DefaultModel.PROBE);
        var folder = isProbe ? store.stored(name) : store.requireWhole(name);
        var nextOptions = folder.resolve(".options.next");
        var nextLink = machine.state(".model.next");
        try {
            // All that needs room is written first, so that a full disk stops this before it changes anything.
            if (options.isPresent()) {
                Durable.write(nextOptions, options.orElseThrow(), Durable.PUBLIC);
            }
            Durable.link(nextLink, "models/" + name);
            context.step("loading " + name);
            loadOrRestore(name, options.map(text -> text.lines().toList()));
            if (options.isPresent()) {
                Durable.rename(nextOptions, folder.resolve(ModelFolder.OPTIONS));
            }
            if (isProbe) {
                Durable.delete(inUse);
            } else {
                Durable.rename(nextLink, inUse);
            }
            Durable.delete(tried);
            folder.delete(ModelFolder.ERROR);
            Durable.delete(machine.state(ModelStore.SETUP_ERROR));
        } catch (IOException | Failure e) {
            restoreIfUnfinished();
            throw e;
        } finally {
            Durable.delete(nextOptions);
            Durable.delete(nextLink);
        }
    }

    private void loadOrRestore(String name, Optional<List<String>> options) throws IOException {
        try {
            load(name, options);
        } catch (Engines.NotLoaded e) {
            throw new Failed(
                    "%s did not load, and the earlier model %s:%s"
                            .formatted(
                                    name,
                                    restore() ? "serves again" : "does not load either",
                                    Text.tail(IoErrors.reason(e), 8)),
                    "check the file and the options; `1bit-os box HOST logs -u 1bit-serve` says more",
                    e);
        }
    }

    private void restoreIfUnfinished() throws IOException {
        if (isUnfinished()) {
            restore();
        }
    }

    /** Whether the stored model in use has loaded again. */
    private boolean restore() throws IOException {
        var name = DefaultModel.inUse(machine.root());
        boolean loaded = true;
        try {
            load(name, Optional.empty());
        } catch (Engines.NotLoaded e) {
            Journal.error("%s did not load:%n%s".formatted(name, e.getMessage()));
            loaded = false;
        }
        Durable.delete(tried);
        return loaded;
    }

    // In this order each engine that runs is named by one of the two links, wherever the agent dies.
    private void load(String name, Optional<List<String>> options) throws IOException {
        if (Files.isSymbolicLink(tried)) {
            unloadUnless(name, DefaultModel.of(machine.root()));
        }
        mark(name);
        unloadUnless(name, DefaultModel.inUse(machine.root()));
        engines.load(name, options);
    }

    private void mark(String name) throws IOException {
        Durable.link(tried, "/var/lib/1bit/models/" + name);
    }

    private void unloadUnless(String wanted, String model) throws IOException {
        if (!model.equals(wanted)) {
            engines.unload(model);
        }
    }

    private void alone(Context context, IORunnable work) throws IOException {
        if (lock.isLocked()) {
            context.step("waiting for other work on the models to end");
        }
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    private static TryLater onTrial() {
        return new TryLater(
                "the model in use cannot change while the version is on trial",
                "try again when it has been marked good");
    }
}
