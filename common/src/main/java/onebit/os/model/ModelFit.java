package onebit.os.model;

import java.util.Optional;
import java.util.TreeSet;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.gguf.GgufHeader;
import onebit.os.gguf.TensorType;
import onebit.os.profile.EngineProfile;

/** Refuses a model that a box has no room for, or cannot read. */
public final class ModelFit {
    /** VRAM of this size or more is worth reducing. The smallest share that firmware offers is 512 MiB. */
    private static final long LARGE_VRAM = 2L << 30;

    private ModelFit() {}

    /** A box's memory, in bytes: all of it, the part that the GPU may share, and what the firmware sets aside. */
    public record Memory(boolean usesGpu, long total, long gttSize, long vramSize, Optional<Long> ownersLimit) {
        public Memory(boolean usesGpu, long total, long gttSize, long vramSize) {
            this(usesGpu, total, gttSize, vramSize, Optional.empty());
        }

        /** What all loaded models together may take, after the engine's reserve. */
        public long usable(EngineProfile.Memory rules) {
            long enginesLimit = usesGpu && rules.limitMib() > 0 ? rules.limitMib() * Layout.MIB : Long.MAX_VALUE;
            return Math.min(present(rules), ownersLimit.orElse(enginesLimit));
        }

        private long present(EngineProfile.Memory rules) {
            if (!usesGpu) {
                return total * 9 / 10 - rules.headroomMib() * Layout.MIB;
            }
            return rules.usesVram() ? Math.max(shared(rules), vramSize) : shared(rules);
        }

        private long shared(EngineProfile.Memory rules) {
            return gttSize - rules.reserve().of(gttSize);
        }
    }

    /** Refuses a tensor type that the engine cannot read. */
    public static void requireTypes(String name, GgufHeader header, EngineProfile engine) {
        for (int type : new TreeSet<>(header.tensors().types())) {
            if (TensorType.REMOVED.contains(type)
                    || type < 0
                    || type >= engine.models().tensorTypes()) {
                throw new BadInput(
                        "%s has tensors of type %d, which this engine cannot read".formatted(name, type),
                        "choose another quantisation, such as Q4_K_M; this one is %s"
                                .formatted(
                                        TensorType.REMOVED.contains(type)
                                                ? "no longer in llama.cpp"
                                                : "for a newer llama.cpp, or for a fork of it"));
            }
        }
    }

    public static void requireDisk(String name, long stillToCome, long free) {
        if (stillToCome + Layout.DATA_RESERVE > free) {
            throw new BadInput(
                    "%s needs %s, and the box has %s free, of which it keeps %s for updates and logs"
                            .formatted(name, Text.size(stillToCome), Text.size(free), Text.size(Layout.DATA_RESERVE)),
                    "remove a model, or choose a smaller one");
        }
    }

    /** {@code least} is what the model would need with a very small context. */
    static void requireMemory(String name, ModelSetup setup, long least, Memory box, EngineProfile.Memory rules) {
        long context = setup.context();
        long needed = setup.memory();
        long shared = box.shared(rules);
        long vram = box.vramSize();
        long usable = box.usable(rules);
        if (needed <= usable) {
            return;
        }
        var problem = "%s needs about %s with a context of %d, and the box's %s can use %s"
                .formatted(name, Text.size(needed), context, box.usesGpu() ? "GPU" : "CPU", Text.size(usable));
        if (vram >= LARGE_VRAM && needed <= shared + vram) {
            throw new BadInput(
                    problem + ", because the firmware sets %s aside as VRAM".formatted(Text.size(vram)),
                    "in the firmware setup, set the VRAM share (UMA frame buffer size) to its minimum");
        }
        throw new BadInput(
                problem,
                (least <= usable ? "give a smaller --context" : "choose a smaller model or quantisation")
                        + "; if you know that it takes less, say so with --memory");
    }
}
