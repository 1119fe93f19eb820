package onebit.os.agent.models;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.agent.status.HardwareReader;
import onebit.os.api.Hardware;
import onebit.os.base.IoErrors;
import onebit.os.base.Sha256;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelContents;
import onebit.os.model.ModelFit;
import onebit.os.model.ModelPlan;
import onebit.os.model.ModelSetup;
import onebit.os.model.Planner;
import onebit.os.model.SetupFile;

/** Works out how each model runs on this box (its setup), and stores that in the model's folder. */
public final class Setups {
    private final Machine machine;
    private final Fetcher fetcher;
    private final ModelStore store;

    Setups(Machine machine, Fetcher fetcher, ModelStore store) {
        this.machine = machine;
        this.fetcher = fetcher;
        this.store = store;
    }

    /** The setup of a stored model. It is worked out and stored first if it is missing or out of date. */
    public ModelSetup current(String name) throws IOException {
        var folder = store.requireWhole(name);
        var fresh = fresh(folder);
        if (fresh.isPresent()) {
            return fresh.orElseThrow().setup();
        }
        var contents = contents(name);
        return store.whileUnchanged(() -> {
            // It may have been removed while its header was read.
            store.requireWhole(name);
            var options = folder.options();
            var plan = plan(contents, options, tunedBatch(name));
            try {
                boolean matters = matters(folder, plan);
                // Mark before writing, in case the agent dies, and after, in case the boot has started the engine.
                markIf(matters, name);
                renew(folder, options, plan);
                markIf(matters, name);
            } catch (IOException e) {
                // On a full disk the model still runs, with its options alone.
                Journal.error("The setup of %s could not be stored: %s".formatted(name, IoErrors.reason(e)));
            }
            return plan.setup();
        });
    }

    /** What the owner has chosen for a stored model. An automatic context is left out. */
    public EngineOptions optionsOf(String name) throws IOException {
        return store.stored(name).options();
    }

    /** How a stored model would run with these options. It changes nothing, and refuses what the box cannot hold. */
    public ModelPlan plan(String name, EngineOptions options) throws IOException {
        return fitting(contents(name), options, tunedBatch(name));
    }

    /** Writes the plan under temporary names, so that a full disk stops a change before it begins. Always close it. */
    public Staged stage(String name, ModelPlan plan) throws IOException {
        return store.whileUnchanged(() -> {
            var staged = new Staged(store, store.requireWhole(name));
            try {
                var file = plan.file();
                var before = staged.folder.automaticContext();
                if (before.isPresent() && !file.automaticContexts().isEmpty()) {
                    file = file.after(before.orElseThrow());
                }
                staged.folder.write(Staged.SETUP, file.text());
                staged.folder.write(Staged.OPTIONS, plan.optionsText());
                return staged;
            } catch (IOException e) {
                staged.close();
                throw e;
            }
        });
    }

    /** A plan that is written, and not yet in force. */
    public static final class Staged implements Closeable {
        private static final String SETUP = ".setup.next";
        private static final String OPTIONS = ".options.next";

        private final ModelStore store;
        private final ModelFolder folder;

        private Staged(ModelStore store, ModelFolder folder) {
            this.store = store;
            this.folder = folder;
        }

        /** After a power cut between the two files, the engine gets the old options alone until the agent runs. */
        public void commit() throws IOException {
            store.whileUnchanged(() -> {
                folder.rename(SETUP, SetupFile.NAME);
                folder.rename(OPTIONS, ModelFolder.OPTIONS);
                return folder;
            });
        }

        @Override
        public void close() throws IOException {
            folder.delete(SETUP, OPTIONS);
        }
    }

    public ModelFit.Memory memory() {
        var hardware = new HardwareReader(machine).read();
        var gpu = hardware.gpuMemory().orElse(new Hardware.GpuMemory(0, 0, 0));
        // Early in a boot the device is not chosen yet.
        boolean usesGpu = hardware.usesGpu()
                || (hardware.device().isEmpty() && hardware.gpuMemory().isPresent());
        return new ModelFit.Memory(
                usesGpu, hardware.memory(), gpu.gttSize(), gpu.vramSize(), new StoredSettings(machine).memoryLimit());
    }

    /** Empty unless the folder's setup was made for its options and files, and for this box as it is now. */
    private Optional<SetupFile> fresh(ModelFolder folder) throws IOException {
        var lines = folder.lines(ModelFolder.OPTIONS);
        var madeFor = madeFor(folder.name(), folder.sizes());
        return SetupFile.read(folder.path())
                .filter(file -> file.options().equals(lines) && file.madeFor().equals(madeFor));
    }

    ModelContents contents(String name) throws IOException {
        var folder = store.requireWhole(name);
        var parts = folder.ggufs();
        var header = fetcher.header(parts.getFirst());
        if (header.numbers().getOrDefault("split.count", 1L) > 1) {
            for (var part : parts.subList(1, parts.size())) {
                header = header.and(fetcher.header(part));
            }
        }
        return new ModelContents(name, header, folder.sizes());
    }

    Optional<Integer> tunedBatch(String name) throws IOException {
        return SetupFile.read(store.stored(name).path()).flatMap(SetupFile::tunedBatch);
    }

    Planner planner(ModelContents model, EngineOptions options, Optional<Integer> batch) throws IOException {
        return new Planner(model, options, machine.engine(), memory(), batch);
    }

    ModelPlan fitting(ModelContents model, EngineOptions options, Optional<Integer> batch) throws IOException {
        planner(model, options, batch).requireFit();
        return plan(model, options, batch);
    }

    ModelPlan plan(ModelContents model, EngineOptions options, Optional<Integer> batch) throws IOException {
        return planner(model, options, batch).plan(madeFor(model.name(), model.files()));
    }

    /** The models whose engines were started with a setup that has changed since. */
    List<String> outdatedEngines() throws IOException {
        // A mark is written before its setup, so take the lock to never see the mark without the setup.
        return store.whileUnchanged(() ->
                DurableFiles.list(outdated()).stream().map(DurableFiles::nameOf).toList());
    }

    void engineIsCurrent(String name) throws IOException {
        DurableFiles.delete(outdated().resolve(name));
    }

    /** Falls back to the stored options, until the next version, for a model that does not load with its setup. */
    void keepToOptions(String name) throws IOException {
        store.whileUnchanged(() -> {
            var folder = store.requireWhole(name);
            var file = SetupFile.read(folder.path());
            if (file.isPresent()) {
                folder.write(
                        SetupFile.NAME, file.orElseThrow().withOptionsAlone().text());
            }
            return file;
        });
    }

    private void markIf(boolean matters, String name) throws IOException {
        if (matters && EngineAddress.isStarted(machine.root(), name)) {
            DurableFiles.write(outdated().resolve(name), "", DurableFiles.PUBLIC);
        }
    }

    private Path outdated() {
        return machine.run("outdated-engines");
    }

    /** Whether the change needs a reload. More parallel slots do not, since a large model takes minutes to load. */
    private static boolean matters(ModelFolder folder, ModelPlan plan) throws IOException {
        var lines = folder.lines(ModelFolder.OPTIONS);
        var old = SetupFile.read(folder.path()).filter(file -> file.options().equals(lines));
        var before = old.map(SetupFile::arguments).orElse(lines);
        return !withoutSlots(before).equals(withoutSlots(plan.arguments()))
                || !EngineOptions.parse(lines)
                        .context()
                        .equals(EngineOptions.parse(plan.file().options()).context())
                || old.filter(file -> file.setup().memory() > plan.setup().memory() * 11 / 10)
                        .isPresent();
    }

    private static String withoutSlots(List<String> arguments) {
        return (" " + String.join(" ", arguments)).replaceAll(" (--parallel|--ctx-size|--ctx-checkpoints) \\d+", "");
    }

    /**
     * Stores the new setup. The owner and the other slot's version also use the options file, so only a context size
     * that the box chose is changed there.
     */
    private static void renew(ModelFolder folder, EngineOptions options, ModelPlan plan) throws IOException {
        var lines = folder.lines(ModelFolder.OPTIONS);
        boolean rewrites =
                options.context().isEmpty() && !lines.equals(plan.file().options());
        var file = rewrites
                ? folder.automaticContext().map(plan.file()::after).orElse(plan.file())
                : plan.file().goingWith(lines);
        folder.write(SetupFile.NAME, file.text());
        if (rewrites) {
            folder.write(ModelFolder.OPTIONS, plan.optionsText());
        }
    }

    // The memory is in whole GiB, since Linux reserves a little more or less at each boot.
    private String madeFor(String name, Map<String, Long> files) throws IOException {
        var memory = memory();
        var facts = List.of(
                name,
                new TreeMap<>(files),
                machine.image().version(),
                machine.image().engine(),
                memory.usesGpu(),
                memory.usable(machine.engine().memory()) >> 30);
        return Sha256.of(facts.toString().getBytes(UTF_8)).hex();
    }
}
