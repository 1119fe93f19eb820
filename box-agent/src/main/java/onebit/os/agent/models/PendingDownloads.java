package onebit.os.agent.models;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.Reply;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Http;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.lang3.StringUtils;

/**
 * Work that waits in files: the setup folder's model, and the downloads of a version that had no agent. Each file stays
 * until its work has ended, so that after a power cut or a rollback either version goes on with it.
 */
record PendingDownloads(Machine machine, Fetcher fetcher, ModelStore store, ModelLocks locks, ModelAdder adder) {
    /** Marks a download that should resume without an operator. */
    static final String READY = "ready";
    /** Marks a model that should be served once it has arrived. */
    static final String USE = "use";
    /** Lines for curl, such as a token. */
    static final String HEADERS = "headers";

    static final String CURL_ERROR = "curl-error";

    /** Cleans up what a power cut has left half done. It runs before any job does. */
    void tidy() throws IOException {
        store.emptyBin();
        for (var folder : store.allIncoming()) {
            if (!folder.has(READY)) {
                folder.delete(HEADERS, CURL_ERROR);
            }
        }
        for (var folder : store.allStored()) {
            if (folder.has(READY)
                    && folder.has(USE)
                    && folder.lines(ModelFolder.ERROR).isEmpty()
                    && !folder.name().equals(DefaultModel.inUse(machine.root()))) {
                // The restart may have been months ago, so keep serving the current model.
                folder.noteError("the box restarted while it was loading; serve it with `model use`");
            }
            folder.delete(FileList.FILE, USE, READY);
        }
    }

    List<ModelFolder> downloads() throws IOException {
        return store.allIncoming().stream().filter(folder -> folder.has(READY)).toList();
    }

    boolean exist() throws IOException {
        return Files.exists(setupModel()) || !downloads().isEmpty();
    }

    /** Resumes all waiting work. One failure does not stop the rest, and the first is thrown at the end. */
    void takeUp(Context context) throws IOException {
        var work = new ArrayList<IORunnable>();
        downloads().forEach(folder -> work.add(() -> takeUp(folder, context)));
        work.add(() -> addSetupModel(context));
        var failures = new ArrayList<Failure>();
        for (var step : work) {
            try {
                step.run();
            } catch (IOException | Failure e) {
                failures.add(Routes.problemOf(e).asFailure());
            }
        }
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
    }

    private void takeUp(ModelFolder folder, Context context) throws IOException {
        var target = store.stored(folder.name());
        boolean arrived = locks.with(folder.name(), ModelLocks.Work.ADD, lock -> {
            // An operator may have added or removed it since.
            if (!folder.has(READY)) {
                return false;
            }
            try {
                ModelAdder.notingFailure(folder, lock, () -> complete(folder, lock, context));
                return true;
            } catch (IOException | Failure e) {
                folder.delete(READY, HEADERS, CURL_ERROR);
                throw e;
            }
        });
        if (arrived) {
            try {
                adder.finish(target.name(), target.has(USE), context);
            } finally {
                target.delete(USE, READY);
            }
        }
    }

    private void complete(ModelFolder folder, ModelLocks.Lock lock, Context context) throws IOException {
        Model.requireName(folder.name());
        store.requireNew(folder.name());
        var files = new ArrayList<ModelFile>();
        for (var line : FileList.read(folder)) {
            files.add(describe(line, context));
        }
        if (files.isEmpty()) {
            throw new Failed("the list of %s's files is damaged".formatted(folder.name()), "add it again");
        }
        var headers = new HashMap<String, String>();
        folder.lines(HEADERS).stream()
                .filter(line -> line.matches("[\\w-]+: [ -~]*"))
                .forEach(line ->
                        headers.put(StringUtils.substringBefore(line, ':'), StringUtils.substringAfter(line, ": ")));
        locks.reserve(
                lock, folder.size(), files.stream().mapToLong(ModelFile::size).sum());
        // A split model is found by any of its parts.
        var source = files.getFirst().address().map(Http::shown);
        new ModelTransfer(machine, fetcher, store, folder, lock, context).complete(source, files, headers);
    }

    // A download from the setup folder has only its address.
    private ModelFile describe(FileList.Line line, Context context) throws IOException {
        if (line.size().isPresent()) {
            return new ModelFile(line.name(), line.size().orElseThrow(), line.sha256(), line.address());
        }
        var source = ModelSource.of(line.address().map(URI::toString).orElse(""));
        var found = adder.find(source, context).files().getFirst();
        return new ModelFile(line.name(), found.size(), found.sha256(), found.address());
    }

    private void addSetupModel(Context context) throws IOException {
        var text = DurableFiles.read(setupModel());
        if (text.isEmpty()) {
            return;
        }
        try {
            var source = text.orElseThrow().strip().lines().findFirst();
            if (source.isPresent()) {
                var from = ModelSource.of(source.orElseThrow().strip());
                adder.add(new ModelRequest.Add(from, EngineOptions.DEFAULT, true), asResumed(context));
            }
        } catch (IOException | Failure e) {
            var problem = Routes.problemOf(e).problem();
            var firstLine = problem.lines().findFirst().orElse("");
            // On a full disk this throws, and the file stays for the next start.
            if (store.problems().stream().noneMatch(shown -> shown.endsWith(firstLine))) {
                DurableFiles.write(machine.state(ModelStore.SETUP_ERROR), problem + "\n", DurableFiles.PUBLIC);
            }
            forget(text);
            throw e;
        }
        forget(text);
    }

    // New settings may have named another model meanwhile.
    private void forget(Optional<String> text) throws IOException {
        if (DurableFiles.read(setupModel()).equals(text)) {
            DurableFiles.delete(setupModel());
        }
    }

    /** Marks the context as resumed, so a model that an earlier job stored is served, not refused as a duplicate. */
    static Context asResumed(Context context) {
        return new Context() {
            @Override
            public void tell(Reply progress) {
                context.tell(progress);
            }

            @Override
            public boolean isResumed() {
                return true;
            }
        };
    }

    private Path setupModel() {
        return machine.state("settings/model-url");
    }
}
