package onebit.os.model;

import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.gguf.GgufHeader;
import onebit.os.profile.EngineProfile;

/** Refuses a model that a box has no room for. */
public final class ModelFit {
    /** The smallest share that firmware offers is 512 MiB. */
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

    public static void requireDisk(String name, long stillToCome, long free) {
        if (stillToCome + Layout.DATA_RESERVE > free) {
            throw new BadInput(
                    "%s needs %s, and the box has %s free, of which it keeps %s for updates and logs"
                            .formatted(name, Text.size(stillToCome), Text.size(free), Text.size(Layout.DATA_RESERVE)),
                    "remove a model, or choose a smaller one");
        }
    }

    public static void requireMemory(
            String name, long size, GgufHeader header, EngineOptions options, Memory box, EngineProfile.Memory rules) {
        long context = options.contextFor(header);
        long cache = header.cacheBytes(context);
        long needed = size + size / 50 + cache + rules.workingMib() * Layout.MIB;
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
                needed - cache < usable ? "give a smaller --context" : "choose a smaller model or quantisation");
    }
}
