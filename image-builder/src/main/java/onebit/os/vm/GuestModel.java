package onebit.os.vm;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Text;
import onebit.os.box.EngineOptions;
import onebit.os.box.Model;
import onebit.os.box.ModelSources;
import onebit.os.image.Layout;

/** A GGUF file of the user's, which a VM gets as a read-only disk and copies to its data partition. */
public record GuestModel(Model model) {
    private static final Duration PATIENCE = Duration.ofHours(1);

    public static GuestModel checked(Path file) throws IOException {
        var model = ModelSources.file(file);
        if (model.parts().size() > 1) {
            throw new BadInput(
                    file + " is one part of a split model",
                    "start the VM without --model, and use `1bit-os box ... model add`");
        }
        return new GuestModel(model);
    }

    /** Enough for the system, the weights and their context. */
    public int memoryMib() {
        long cache = model.header().cacheBytes(EngineOptions.DEFAULT.contextFor(model.header()));
        return VmSpec.MEMORY_MIB + (int) ((model.size() * 11 / 10 + cache) / Layout.MIB);
    }

    public VmSpec attachTo(VmSpec spec) {
        return spec.withDiskSize(spec.diskSize + Io.roundUp(model.size() * 11 / 10, Layout.MIB))
                .withDevices(
                        Map.of("model", model.parts().getFirst().file()),
                        List.of(
                                "-drive", "if=none,id=model,format=raw,readonly=on,file=/files/model",
                                "-device", "virtio-blk-pci,drive=model,serial=model"));
    }

    public void serveOn(Vm vm) throws IOException {
        // The disk is the file, padded to whole sectors.
        vm.shell(
                """
                set -e; udevadm wait /dev/disk/by-id/virtio-model; mkdir /var/lib/1bit/models/%1$s; cd /var/lib/1bit/models/%1$s
                head -c %2$s /dev/disk/by-id/virtio-model >model.gguf; printf %%s %3$s >options; /usr/libexec/1bit-os/use-model %1$s""".formatted(model.name(), model.size(), Text.shellWord(EngineOptions.DEFAULT.lines(model.header()))),
                PATIENCE);
    }
}
