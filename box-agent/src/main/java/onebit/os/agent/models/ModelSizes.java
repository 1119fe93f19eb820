package onebit.os.agent.models;

import java.io.IOException;
import java.util.ArrayList;
import onebit.os.agent.loading.Sizes;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.status.HardwareReader;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.model.SetupFile;
import onebit.os.settings.ModelRole;

/** The memory figures that decide whether a model may load, from the models' setups and the engine's profile. */
record ModelSizes(Machine machine, ModelStore store, Setups setups) implements Sizes {
    @Override
    public long budget() throws IOException {
        return setups.memory().usable(machine.engine().memory());
    }

    @Override
    public long memoryOf(String model) throws IOException {
        try {
            return model.equals(DefaultModel.PROBE)
                    ? lastKnown(model)
                    : setups.current(model).memory();
        } catch (IOException | Failure _) {
            // Neither a full disk nor one model's bad header may stop every load.
            return lastKnown(model);
        }
    }

    /** Reads no GGUF header. For a model with no stored setup, the estimate leaves out the KV cache. */
    long lastKnown(String model) throws IOException {
        var folder = store.stored(model);
        var setup = SetupFile.read(folder.path());
        return setup.isPresent()
                ? setup.get().setup().memory()
                : folder.size() + machine.engine().memory().workingMib() * Layout.MIB;
    }

    @Override
    public boolean isFree(long bytes) throws IOException {
        var hardware = new HardwareReader(machine).read();
        var reserve = machine.engine().memory().reserve();
        return !hardware.usesGpu()
                || hardware.gpuMemory().stream()
                        .allMatch(gpu -> gpu.gttUsed() + bytes
                                <= Math.max(gpu.gttSize() - reserve.of(gpu.gttSize()), gpu.vramSize()));
    }

    /** The pinned models must leave room for the default model, or every request that names no model would fail. */
    void requireRoomToPin(String model, long memory) throws IOException {
        var byDefault = DefaultModel.inUse(machine.root());
        var others = new ArrayList<String>();
        long needed = memory;
        for (var folder : store.allStored()) {
            var name = folder.name();
            if (!name.equals(model) && (name.equals(byDefault) || folder.has(ModelRole.PINNED))) {
                long size = memoryOf(name);
                needed += size;
                others.add("%s (%s)".formatted(name, Text.size(size)));
            }
        }
        if (!others.isEmpty() && needed > budget()) {
            throw new BadInput(
                    "%s (%s) cannot stay loaded in %s beside the default and the pinned models: %s"
                            .formatted(model, Text.size(memory), Text.size(budget()), String.join(", ", others)),
                    "unpin one, or give one a smaller --context with `model set`");
        }
    }
}
