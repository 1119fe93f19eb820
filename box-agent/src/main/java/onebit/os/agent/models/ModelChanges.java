package onebit.os.agent.models;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.loading.Loader;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.api.ModelRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelPlan;
import onebit.os.settings.ModelRole;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/**
 * An operator's changes to the stored models, one at a time. Nothing is stored until the model has loaded, so after a
 * failure or a power cut all is as it was. What needs room on the disk is written first, under another name.
 */
final class ModelChanges {
    /** Longer than the deadline that the initrd sets for a trial. */
    private static final Duration TRIAL_PATIENCE = Duration.ofHours(1);

    private final Machine machine;
    private final Loader loader;
    private final ModelStore store;
    private final Setups setups;
    private final ModelSizes sizes;
    private final Names names;
    private final ReentrantLock lock = new ReentrantLock(true);

    ModelChanges(Machine machine, Loader loader, ModelStore store, Setups setups, ModelSizes sizes) {
        this.machine = machine;
        this.loader = loader;
        this.store = store;
        this.setups = setups;
        this.sizes = sizes;
        names = new Names(machine, store);
    }

    /** Makes it the default of its kind. */
    void to(String name, Optional<EngineOptions> given, Context context) throws IOException {
        afterVerdict(context, () -> makeDefault(name, given, context));
    }

    /** Loads a new model, as its kind's default. A failure is stored for `status`, since the operator may have left. */
    void toNew(String name, Context context) throws IOException {
        afterVerdict(context, () -> {
            try {
                if (wouldChangeVectors(name)) {
                    load(name, Optional.empty(), context, IORunnable.noop());
                } else {
                    makeDefault(name, Optional.empty(), context);
                }
            } catch (IOException | Failure e) {
                store.stored(name).noteError(Routes.problemOf(e).problem());
                throw e;
            }
        });
    }

    void load(String name, Context context) throws IOException {
        afterVerdict(context, () -> {
            requireLoadable(name);
            load(name, Optional.empty(), context, IORunnable.noop());
        });
    }

    void unload(String name, Context context) throws IOException {
        alone(context, () -> {
            requireLoadable(name);
            if (store.stored(name).has(ModelRole.PINNED)) {
                throw new BadInput(name + " is pinned", "run `model unpin %s` first".formatted(name));
            }
            if (machine.isOnTrial()) {
                throw onTrial();
            }
            loader.unload(name, context);
        });
    }

    void pin(String name, Context context) throws IOException {
        afterVerdict(context, () -> {
            var folder = store.requireWhole(name);
            sizes.requireRoomToPin(name, sizes.memoryOf(name));
            var next = ".pinned.next";
            try {
                folder.write(next, "");
                load(name, Optional.empty(), context, () -> folder.rename(next, ModelRole.PINNED));
            } finally {
                folder.delete(next);
            }
        });
    }

    void unpin(String name, Context context) throws IOException {
        alone(context, () -> store.requireWhole(name).delete(ModelRole.PINNED));
    }

    void set(ModelRequest.Set request, Context context) throws IOException {
        afterVerdict(context, () -> {
            var name = request.name();
            store.requireWhole(name);
            var before = setups.optionsOf(name);
            var after = request.applyTo(before);
            var plan = plan(name, after);
            // Test-load the model if its engine options change (only the engine can check them) or if a boot loads it.
            boolean needsNoTest = (after.more().isEmpty() || after.more().equals(before.more()))
                    && !DefaultModel.inUse(machine.root()).equals(name);
            if (!(needsNoTest && loader.whileUnloaded(name, context, () -> store(name, plan)))) {
                load(name, Optional.of(plan), context, IORunnable.noop());
            }
        });
    }

    void alias(ModelRequest.Alias request, Context context) throws IOException {
        alone(context, () -> names.alias(request.pattern(), request.model(), context.isResumed()));
    }

    /** Returns the aliases that were removed with the model. The probe replaces a removed default chat model. */
    List<String> remove(String name, Context context) throws IOException {
        return locked(context, () -> {
            if (machine.isOnTrial() && DefaultModel.inUse(machine.root()).equals(name)) {
                throw onTrial();
            }
            var aliases = names.aliasesOf(name);
            loader.remove(name, context, () -> {
                boolean noted = names.noteRemoval(name, aliases);
                for (var kind : ModelKind.values()) {
                    if (DefaultModel.chosen(machine.root(), kind).equals(Optional.of(name))) {
                        DurableFiles.delete(DefaultModel.link(machine.root(), kind));
                    }
                }
                store.delete(name);
                if (!noted) {
                    // Retry, since deleting the model has made room on a disk that was full.
                    names.noteRemoval(name, aliases);
                }
            });
            return aliases;
        });
    }

    <T> T whileUnchanged(IOSupplier<T> work) throws IOException {
        return locked(_ -> {}, () -> store.whileUnchanged(work));
    }

    /** Waits for any trial to end, since the trial must test the model that the box had before the update. */
    void awaitVerdict(Context context) throws IOException {
        if (machine.isOnTrial()) {
            context.step("waiting for the new version to pass its trial");
            if (!machine.time().await(TRIAL_PATIENCE, () -> !machine.isOnTrial())) {
                throw onTrial();
            }
        }
    }

    void requireLoadable(String name) throws IOException {
        if (!name.equals(DefaultModel.PROBE)) {
            store.requireWhole(name);
        }
    }

    /** Clients that name no stored model would get vectors that do not match those that they have stored. */
    private boolean wouldChangeVectors(String name) throws IOException {
        return setups.current(name).kind() == ModelKind.EMBEDDING
                && !Catalog.read(machine.root())
                        .defaults()
                        .getOrDefault(ModelKind.EMBEDDING, name)
                        .equals(name);
    }

    private void makeDefault(String name, Optional<EngineOptions> given, Context context) throws IOException {
        if (name.equals(DefaultModel.PROBE)) {
            var link = DefaultModel.link(machine.root(), ModelKind.CHAT);
            load(name, Optional.empty(), context, () -> DurableFiles.delete(link));
        } else {
            store.requireWhole(name);
            var plan = given.isEmpty()
                    ? Optional.<ModelPlan>empty()
                    : Optional.of(plan(name, setups.optionsOf(name).changedBy(given.get())));
            var kind = (plan.isPresent() ? plan.get().setup() : setups.current(name)).kind();
            var next = machine.state(".model.next");
            try {
                DurableFiles.link(next, "models/" + name);
                load(name, plan, context, () -> DurableFiles.rename(next, DefaultModel.link(machine.root(), kind)));
            } finally {
                DurableFiles.delete(next);
            }
            if (kind == ModelKind.CHAT) {
                loader.retireProbe(context);
            }
        }
        DurableFiles.delete(machine.state(ModelStore.SETUP_ERROR));
    }

    boolean hasRoomFor(String name, ModelPlan plan) throws IOException {
        try {
            if (store.stored(name).has(ModelRole.PINNED)) {
                sizes.requireRoomToPin(name, plan.setup().memory());
            }
            return plan.setup().memory() <= sizes.budget();
        } catch (BadInput _) {
            return false;
        }
    }

    private ModelPlan plan(String name, EngineOptions options) throws IOException {
        var plan = setups.plan(name, options);
        if (store.stored(name).has(ModelRole.PINNED)) {
            sizes.requireRoomToPin(name, plan.setup().memory());
        }
        return plan;
    }

    private void store(String name, ModelPlan plan) throws IOException {
        try (var staged = setups.stage(name, plan)) {
            staged.commit();
        }
    }

    private void load(String name, Optional<ModelPlan> plan, Context context, IORunnable commit) throws IOException {
        var earlier = DefaultModel.inUse(machine.root());
        try (var staged = plan.isPresent() ? setups.stage(name, plan.get()) : null) {
            var tried =
                    plan.map(it -> new Loader.Tried(it.arguments(), it.setup().memory()));
            loader.load(name, tried, context, () -> {
                if (staged != null) {
                    staged.commit();
                }
                commit.run();
            });
        } catch (Engines.NotLoaded e) {
            throw new Failed(
                    "%s did not load, and the earlier model %s:%s"
                            .formatted(
                                    name,
                                    loader.hasFailed(earlier) ? "does not load either" : "serves again",
                                    Text.tail(IoErrors.reason(e), 8)),
                    "check the file and the options; `1bit-os box HOST logs -u 1bit-serve` says more",
                    e);
        }
        store.stored(name).delete(ModelFolder.ERROR);
    }

    private void afterVerdict(Context context, IORunnable work) throws IOException {
        awaitVerdict(context);
        alone(context, work);
    }

    private void alone(Context context, IORunnable work) throws IOException {
        locked(context, () -> {
            work.run();
            return true;
        });
    }

    <T> T locked(Context context, IOSupplier<T> work) throws IOException {
        if (lock.isLocked()) {
            context.step("waiting for other work on the models to end");
        }
        lock.lock();
        try {
            return work.get();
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
