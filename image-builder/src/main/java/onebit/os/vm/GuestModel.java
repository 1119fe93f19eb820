package onebit.os.vm;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.NewModel;
import onebit.os.api.Reply;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.definition.EngineKind;
import onebit.os.disk.Layout;
import onebit.os.engine.Engine;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.model.ModelSetup;
import onebit.os.model.Planner;

/**
 * A model for a VM, which gets each of its files as a read-only disk and copies it to the data partition. The VM
 * then needs no network, and the host no ssh of its own.
 */
public record GuestModel(Model model, EngineOptions options) {
    /** For a large model under emulation. */
    public static final Duration PATIENCE = Duration.ofHours(1);

    /** Estimates the setup before an image exists. The box in the VM later chooses a context that fits its memory. */
    public ModelSetup setup() {
        return Planner.forUnknownBox(
                        model.contents(), options, Engine.of(EngineKind.STOCK).profile())
                .setup();
    }

    /** Enough for the system, the weights and their context. */
    public int memoryMib() {
        // A box lets a model use nine tenths of the memory that the Linux kernel leaves.
        return VmSpec.MEMORY_MIB + (int) Math.min(setup().memory() / Layout.MIB * 118 / 100, 1 << 30);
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
        var files = new ArrayList<ModelFile>();
        for (var part : model.parts()) {
            var disk = URI.create("file:///dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_part" + files.size());
            // This host has checked the hash, which takes much longer under emulation.
            files.add(new ModelFile(part.name(), part.size(), Optional.empty(), Optional.of(disk)));
        }
        var request = new ModelRequest.AddFiles(
                new NewModel(model.name(), model.source(), files, model.header(), Map.of()), options, true);
        var outcome = vm.watching("the model to load", PATIENCE, () -> vm.ssh().ask(request));
        // The box's own advice assumes that it stays running, so it is replaced.
        if (outcome instanceof Reply.Problem problem) {
            throw new Reply.Problem(
                            problem.kind(),
                            problem.problem(),
                            "check that the file is whole, is a model that this engine can run, and fits the VM's memory")
                    .asFailure();
        }
    }
}
