package onebit.os.vm;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;

/**
 * A model for a VM, which gets each of its files as a read-only disk and copies it to the data partition. The VM
 * then needs no network, and the host no ssh of its own.
 */
public record GuestModel(Model model, EngineOptions options) {
    /** For a large model under emulation. */
    public static final Duration PATIENCE = Duration.ofHours(1);

    /** Enough for the system, the weights and their context. */
    public int memoryMib() {
        long cache = model.header().cacheBytes(options.contextFor(model.header()));
        return VmSpec.MEMORY_MIB + (int) Math.min((model.size() * 11 / 10 + cache) / Layout.MIB, 1 << 30);
    }

    /** {@code files} are the model's parts on this host. */
    public VmSpec attachTo(VmSpec spec, List<Path> files) {
        var shared = new HashMap<String, Path>();
        // SCSI, since the PCI bus has too few slots for a model in many parts.
        var arguments = new ArrayList<>(List.of("-device", "virtio-scsi-pci,id=models"));
        for (int part = 0; part < files.size(); part++) {
            shared.put("part" + part, files.get(part));
            arguments.addAll(List.of(
                    "-drive",
                    "if=none,id=part%1$d,format=raw,readonly=on,file=/files/part%1$d".formatted(part),
                    "-device",
                    "scsi-hd,bus=models.0,scsi-id=0,lun=%1$d,drive=part%1$d,device_id=part%1$d".formatted(part)));
        }
        return spec.withDiskSize(spec.diskSize + Io.roundUp(model.size() * 11 / 10, Layout.MIB))
                .withDevices(shared, arguments);
    }

    public void serveOn(Vm vm) throws IOException {
        Progress.step("Loading " + model.name());
        var script = new StringBuilder(
                "set -e; mkdir /var/lib/1bit/models/%1$s; cd /var/lib/1bit/models/%1$s\n".formatted(model.name()));
        // Each disk is its file, padded to whole sectors.
        script.append("""
                copy() {
                    disk=/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_part$1; udevadm wait $disk
                    dd if=$disk of=$3 bs=4M count=$2 iflag=count_bytes,fullblock status=none
                }
                """);
        for (int index = 0; index < model.parts().size(); index++) {
            var part = model.parts().get(index);
            script.append("copy %d %d %s\n".formatted(index, part.size(), Text.shellWord(part.name())));
        }
        script.append("printf %%s %s >options".formatted(Text.shellWord(options.lines(model.header()))));
        vm.shell(script.toString(), PATIENCE);
        var loaded = vm.watching(
                "the model to load",
                PATIENCE,
                () -> vm.ssh().attempt("/usr/libexec/1bit-os/use-model " + model.name()));
        if (loaded.status() != 0) {
            throw new Failed(
                    loaded.output().strip(), "check that the file is whole, and is a model that this engine can run");
        }
    }
}
