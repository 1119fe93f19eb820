package onebit.os.agent.models;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.agent.status.HardwareReader;
import onebit.os.api.Hardware;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelFit;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelPlan;
import onebit.os.model.ModelSetup;
import onebit.os.model.SetupFile;

/** Works out how each model runs on this box, and keeps that beside it. */
public final class Setups {
    private final Machine machine;
    private final Fetcher fetcher;
    private final ModelStore store;

    public Setups(Machine machine, Fetcher fetcher) {
        this.machine = machine;
        this.fetcher = fetcher;
        store = new ModelStore(machine);
    }

    /** The setup of a stored model. It is worked out and stored first if it is missing or out of date. */
    public ModelSetup current(String name) throws IOException {
        var folder = store.requireWhole(name);
        var known = SetupFile.read(folder.path());
        if (known.isPresent()) {
            return known.orElseThrow().setup();
        }
        var plan = planOf(fetcher.header(folder.ggufs().getFirst()), folder.size(), optionsOf(name));
        Durable.write(folder.resolve(SetupFile.NAME), plan.file().text(), Durable.PUBLIC);
        return plan.setup();
    }

    /** What the owner has chosen for a stored model. An automatic context is left out. */
    public EngineOptions optionsOf(String name) throws IOException {
        return store.stored(name).options();
    }

    /** How a stored model would run with these options. It changes nothing, and refuses what the box cannot hold. */
    public ModelPlan plan(String name, EngineOptions options) throws IOException {
        var folder = store.requireWhole(name);
        var header = fetcher.header(folder.ggufs().getFirst());
        ModelFit.requireMemory(
                name, folder.size(), header, options, memory(), machine.engine().memory());
        return planOf(header, folder.size(), options);
    }

    /** Writes all that needs room, so that a full disk stops a change before it begins. Close it in any case. */
    public Staged stage(String name, ModelPlan plan) throws IOException {
        var staged = new Staged(store.stored(name));
        try {
            Durable.write(staged.folder.resolve(Staged.SETUP), plan.file().text(), Durable.PUBLIC);
            Durable.write(staged.folder.resolve(Staged.OPTIONS), plan.optionsText(), Durable.PUBLIC);
            return staged;
        } catch (IOException e) {
            staged.close();
            throw e;
        }
    }

    /** A plan that is written, and not yet in force. */
    public static final class Staged implements Closeable {
        private static final String SETUP = ".setup.next";
        private static final String OPTIONS = ".options.next";

        private final ModelFolder folder;

        private Staged(ModelFolder folder) {
            this.folder = folder;
        }

        public void commit() throws IOException {
            Durable.rename(folder.resolve(SETUP), folder.resolve(SetupFile.NAME));
            Durable.rename(folder.resolve(OPTIONS), folder.resolve(ModelFolder.OPTIONS));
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

    ModelPlan planOf(GgufHeader header, long size, EngineOptions options) {
        long context = options.contextFor(header);
        long memory = options.memory().orElse(size + header.cacheBytes(context));
        return new ModelPlan(
                new SetupFile(
                        new ModelSetup(ModelKind.CHAT, false, false, context, memory),
                        List.of(),
                        options.context().isEmpty() ? List.of(context) : List.of(),
                        options.memory(),
                        Optional.empty(),
                        "-"),
                options.lines(context));
    }
}
