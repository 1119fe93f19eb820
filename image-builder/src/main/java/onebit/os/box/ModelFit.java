package onebit.os.box;

import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.EngineOptions;
import onebit.os.profile.EngineProfile;

/** Refuses a model that a box has no room for. */
public final class ModelFit {
    /** For settings, the journal and an update's files. */
    private static final long DISK_RESERVE = 768L << 20;

    /** The smallest share that firmware offers is 512 MiB. */
    private static final long LARGE_VRAM = 2L << 30;

    private ModelFit() {}

    public static void requireDisk(String name, long stillToCome, BoxStatus box) {
        if (stillToCome + DISK_RESERVE > box.number("disk-free")) {
            throw new BadInput(
                    "%s needs %s, and the box has %s free, of which it keeps %s for itself"
                            .formatted(
                                    name,
                                    Text.size(stillToCome),
                                    Text.size(box.number("disk-free")),
                                    Text.size(DISK_RESERVE)),
                    "remove a model, or choose a smaller one");
        }
    }

    public static void requireMemory(
            String name,
            long size,
            GgufHeader header,
            EngineOptions options,
            BoxStatus box,
            EngineProfile.Memory rules) {
        long context = options.contextFor(header);
        long cache = header.cacheBytes(context);
        long needed = size + size / 50 + cache + rules.workingMib() * Layout.MIB;
        long shared = box.number("gtt-size") - rules.reserve().of(box.number("gtt-size"));
        long vram = box.number("vram-size");
        long usable = !box.usesGpu()
                ? box.number("memory") * 9 / 10 - rules.headroomMib() * Layout.MIB
                : rules.usesVram() ? Math.max(shared, vram) : shared;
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
