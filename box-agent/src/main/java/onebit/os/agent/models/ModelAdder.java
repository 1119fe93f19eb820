package onebit.os.agent.models;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.base.TryLater;
import onebit.os.model.EngineOptions;
import onebit.os.model.LoadableArchitectures;
import onebit.os.model.ModelFit;
import onebit.os.model.ModelPlan;
import onebit.os.model.ModelSources;
import onebit.os.model.SetupFile;
import org.apache.commons.io.function.IORunnable;

/** Checks a new model, and brings it onto the box. */
record ModelAdder(
        Machine machine, Fetcher fetcher, ModelStore store, Setups setups, ModelLocks locks, ModelChanges engine) {
    /** Changes nothing. */
    ModelPlan check(NewModel model, EngineOptions options) throws IOException {
        architectures().require(model.name(), model.header().architecture());
        ModelFit.requireTypes(model.name(), model.header(), machine.engine());
        var plan = setups.fitting(model.contents(), options, Optional.empty());
        store.requireNew(model.name());
        locks.requireRoom(
                model.name(), model.size() - store.incoming(model.name()).size());
        return plan;
    }

    LoadableArchitectures architectures() throws IOException {
        return new LoadableArchitectures(Files.readString(machine.path(LoadableArchitectures.PATH)));
    }

    List<Long> prepare(NewModel model, EngineOptions options) throws IOException {
        locks.stopIfStalled(model.name());
        return locks.with(model.name(), ModelLocks.Work.ADD, lock -> {
            var folder = begin(model, options, lock);
            var sizes = new ArrayList<Long>();
            for (var file : model.files()) {
                sizes.add(ModelFolder.sizeOf(folder.resolve(file.name())));
            }
            return sizes;
        });
    }

    long upload(ModelRequest.UploadFile request, Context context) throws IOException {
        return locks.with(request.model(), ModelLocks.Work.UPLOAD, lock -> {
            var folder = store.incoming(request.model());
            var file = folder.resolve(request.file().name());
            if (!FileList.lists(folder, request.file()) || ModelFolder.sizeOf(file) != request.offset()) {
                throw new TryLater(
                        "the box is not waiting for these bytes of %s; another command may be adding %s"
                                .formatted(request.file().name(), request.model()),
                        "run the command again");
            }
            long total = FileList.read(folder).stream()
                    .mapToLong(line -> line.size().orElse(0L))
                    .sum();
            locks.reserve(lock, folder.size(), total);
            var meter = lock.counting(Progress.Meter.NONE);
            meter.advance(folder.size());
            ModelTransfer.append(context.body(), file, meter);
            AtomicFile.flush(file);
            return Files.size(file);
        });
    }

    String add(ModelRequest.Add request, Context context) throws IOException {
        var earlier = context.isResumed() ? storedFrom(request.from()) : Optional.<String>empty();
        if (earlier.isPresent()) {
            return finish(earlier.orElseThrow(), request.serve(), context);
        }
        return add(find(request.from(), context), request.options(), request.serve(), context);
    }

    String add(NewModel model, EngineOptions options, boolean serve, Context context) throws IOException {
        if (!(context.isResumed()
                && Origin.read(store.stored(model.name()).path()).isOf(model))) {
            locks.with(model.name(), ModelLocks.Work.ADD, lock -> {
                var folder = begin(model, options, lock);
                var transfer = new ModelTransfer(machine, fetcher, store, folder, lock, context);
                notingFailure(
                        folder,
                        lock,
                        () -> transfer.complete(Optional.of(model.source()), model.files(), model.headers()));
                return folder;
            });
        }
        return finish(model.name(), serve, context);
    }

    NewModel find(ModelSource source, Context context) throws IOException {
        return locks.with(
                ModelSources.shown(source.source()),
                ModelLocks.Work.ADD,
                _ -> new NetworkRetry(machine.time(), context).keepTrying(() -> 0L, () -> fetcher.find(source)));
    }

    /** If {@code work} fails, the folder keeps its partial files, and the error is recorded in it. */
    static void notingFailure(ModelFolder folder, ModelLocks.Lock lock, IORunnable work) throws IOException {
        try {
            work.run();
        } catch (IOException | Failure e) {
            if (!lock.isStopped()) {
                folder.noteError(Routes.problemOf(e).problem());
            }
            throw e;
        }
    }

    String finish(String name, boolean serve, Context context) throws IOException {
        Journal.info("Added " + name + ".");
        DurableFiles.delete(machine.state(ModelStore.SETUP_ERROR));
        if (serve) {
            engine.toNew(name, context);
        }
        return name;
    }

    // Without asking the server, which a box that has just started may not reach.
    private Optional<String> storedFrom(ModelSource source) throws IOException {
        return store.allStored().stream()
                .filter(folder -> source.name().stream().allMatch(folder.name()::equals)
                        && Origin.read(folder.path()).isOf(source))
                .map(ModelFolder::name)
                .findFirst();
    }

    private ModelFolder begin(NewModel model, EngineOptions options, ModelLocks.Lock lock) throws IOException {
        var plan = check(model, options);
        var folder = store.incoming(model.name());
        locks.reserve(lock, folder.size(), model.size());
        // What an earlier try left is kept only if it was for the same files.
        if (!FileList.isOf(folder, model.files())) {
            DurableFiles.deleteTree(folder.path());
        }
        folder.delete(PendingDownloads.READY, PendingDownloads.USE, PendingDownloads.HEADERS, ModelFolder.ERROR);
        FileList.write(folder, model.files());
        folder.write(ModelFolder.OPTIONS, plan.optionsText());
        folder.write(SetupFile.NAME, plan.file().text());
        return folder;
    }
}
