package onebit.os.agent.models;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.loading.BackgroundLoading;
import onebit.os.agent.loading.Loader;
import onebit.os.agent.loading.Watchdog;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.api.Message;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelStatus;
import onebit.os.api.Wire;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.settings.ModelRole;
import org.apache.commons.io.function.IOSupplier;

/** The agent's part for models. */
public final class Models {
    private final Jobs jobs;
    private final ModelStore store;
    private final ModelLocks locks;
    private final ModelChanges engine;
    private final ModelAdder adder;
    private final PendingDownloads pendingDownloads;
    public final Loader loader;
    private final Listing listing;
    public final Watchdog watchdog;
    public final BackgroundLoading backgroundLoading;
    public final SetupRefresh setupRefresh;

    public Models(Machine machine, Engines engines, Fetcher fetcher, Jobs jobs, Routes routes) {
        this.jobs = jobs;
        store = new ModelStore(machine);
        locks = new ModelLocks(machine);
        var setups = new Setups(machine, fetcher, store);
        var sizes = new ModelSizes(machine, store, setups);
        loader = new Loader(machine, engines, sizes);
        watchdog = new Watchdog(machine, engines);
        backgroundLoading =
                new BackgroundLoading(machine, engines, sizes, loader, new StoredSettings(machine)::idleTime);
        listing = new Listing(machine, store, engines, loader, sizes);
        engine = new ModelChanges(machine, loader, store, setups, sizes);
        setupRefresh = new SetupRefresh(machine, store, setups, loader);
        adder = new ModelAdder(machine, fetcher, store, setups, locks, engine);
        pendingDownloads = new PendingDownloads(machine, fetcher, store, locks, adder);
        var offers = new ModelChoices(machine, fetcher, store, setups, locks, adder);

        routes.on(ModelRequest.ListModels.class, (_, _) -> list())
                .on(ModelRequest.Suggested.class, (_, _) -> offers.suggested())
                .on(ModelRequest.Choices.class, (request, _) -> offers.choices(request.from()))
                .on(ModelRequest.Add.class, adder::add)
                .on(ModelRequest.Check.class, (request, _) -> {
                    adder.check(request.model(), request.options());
                    return new Message("The box can take " + request.model().name());
                })
                .on(ModelRequest.Prepare.class, (request, _) -> adder.prepare(request.model(), request.options()))
                .on(ModelRequest.UploadFile.class, adder::upload)
                .on(
                        ModelRequest.AddFiles.class,
                        (request, context) -> adder.add(request.model(), request.options(), request.serve(), context))
                .on(ModelRequest.Remove.class, this::remove)
                .on(ModelRequest.Tune.class, new Tuning(machine, engines, loader, engine, setups)::tune)
                .on(ModelRequest.Hash.class, this::hash)
                .on(ModelRequest.CatchUp.class, (_, context) -> doWhatWaits(context));
        new ServingCalls(engine, loader, watchdog).addTo(routes);
    }

    /** Call it before any job is resumed. */
    public void recover() {
        try {
            loader.recover();
            pendingDownloads.tidy();
        } catch (IOException e) {
            Journal.error("Cannot clean up the models' folders: " + IoErrors.reason(e));
        }
    }

    /** Starts a job if any work waits in files, such as settings/model-url. Call it after the jobs are resumed. */
    public void catchUp() {
        var request = new ModelRequest.CatchUp();
        try {
            boolean running = jobs.running().stream()
                    .anyMatch(job -> job.call().equals(Wire.callOf(request).value()));
            if (!running && (loader.isUnfinished() || pendingDownloads.exist())) {
                jobs.start(request);
            }
        } catch (IOException | Failure e) {
            Journal.error("Cannot start the pending work on the models: "
                    + Routes.problemOf(e).problem());
            // A job cannot be stored on a full disk, but the model in use must still be loaded again.
            Task.start(() -> {
                loader.repair(_ -> {});
                return loader;
            });
        }
    }

    /** For a job that nobody follows. {@code hashes} has one for each file, or none. A model that is there already is fine. */
    public String addUnattended(ModelRequest.Add request, List<Sha256> hashes, Context context) throws IOException {
        var found = adder.find(request.from(), context);
        return adder.add(
                hashes.isEmpty() ? found : found.pinnedTo(hashes),
                request.options(),
                request.serve(),
                PendingDownloads.asResumed(context));
    }

    /** Gives a newly added model its aliases, and pins it if its role says so. */
    public void give(String name, ModelRole role, Context context) throws IOException {
        for (var alias : role.aliases()) {
            engine.alias(new ModelRequest.Alias(alias, Optional.of(name)), context);
        }
        if (role.isPinned()) {
            engine.pin(name, context);
        }
    }

    public List<ModelRequest.Stored> list() throws IOException {
        return listing.all();
    }

    /** Runs {@code work} while no stored model is added, removed or changed, and the default stays the same. */
    public <T> T whileUnchanged(IOSupplier<T> work) throws IOException {
        return engine.whileUnchanged(work);
    }

    public ModelStatus status() {
        var downloads = new ArrayList<>(locks.transfers());
        try {
            for (var folder : pendingDownloads.downloads()) {
                if (downloads.stream().noneMatch(transfer -> transfer.name().equals(folder.name()))) {
                    downloads.add(new ModelStatus.Transfer(folder.name(), folder.size(), 0));
                }
            }
            var problems = new ArrayList<>(store.problems());
            problems.addAll(loader.problems());
            problems.addAll(watchdog.problems());
            return new ModelStatus(store.served(), downloads, problems, listing.memory());
        } catch (IOException e) {
            return new ModelStatus(
                    "", downloads, List.of("the models cannot be read: " + IoErrors.reason(e)), Optional.empty());
        }
    }

    private Message remove(ModelRequest.Remove request, Context context) throws IOException {
        store.requireKnown(request.name());
        return locks.toRemove(request.name(), _ -> {
            if (!store.stored(request.name()).exists()) {
                DurableFiles.deleteTree(store.incoming(request.name()).path());
                return new Message("Removed " + request.name());
            }
            var aliases = engine.remove(request.name(), context);
            return new Message("Removed " + request.name()
                    + (aliases.isEmpty() ? "" : ", with its aliases: " + String.join(", ", aliases)));
        });
    }

    private ModelRequest.Stored hash(ModelRequest.Hash request, Context context) throws IOException {
        return locks.with(request.name(), ModelLocks.Work.HASH, lock -> {
            var folder = store.requireWhole(request.name());
            var known = store.describe(folder);
            var files = new ArrayList<ModelFile>();
            for (var file : known.files()) {
                var sha256 = file.sha256();
                if (sha256.isEmpty()) {
                    var meter = lock.stoppable(context.meter("hashing " + file.name(), file.size()));
                    sha256 = Optional.of(
                            ModelFolder.hash(folder.resolve(file.name()), meter).hex());
                }
                files.add(new ModelFile(file.name(), file.size(), sha256, file.address()));
            }
            store.note(folder, new Origin(known.source(), files));
            return listing.of(folder);
        });
    }

    private Message doWhatWaits(Context context) throws IOException {
        loader.repair(context);
        while (pendingDownloads.exist()) {
            // During a trial the files must stay as they are, for the version that a rollback returns to.
            engine.awaitVerdict(context);
            pendingDownloads.takeUp(context);
        }
        return new Message("No model is waiting.");
    }
}
