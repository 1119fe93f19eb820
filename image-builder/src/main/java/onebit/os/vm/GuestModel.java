package onebit.os.vm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.format.GgufWriter;
import onebit.os.image.Layout;

/** A GGUF file of the user's, which a VM gets as a read-only disk and copies to its data partition. */
public record GuestModel(Path file, long size) {
    private static final Duration PATIENCE = Duration.ofHours(1);

    public static GuestModel checked(Path file) throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new BadInput("there is no model at " + file, "name a .gguf file");
        }
        try (var in = Files.newInputStream(file)) {
            if (Io.littleEndian(Arrays.copyOf(in.readNBytes(4), 4)).getInt() != GgufWriter.MAGIC) {
                throw new BadInput(
                        file + " is not a GGUF file",
                        "download the model in GGUF format; a web page or a git pointer is easily saved by mistake");
            }
        }
        if (String.valueOf(file.getFileName()).matches(".*-\\d{5}-of-\\d{5}\\.gguf")) {
            throw new BadInput(
                    file + " is one part of a split model", "join the parts with `llama-gguf-split --merge`");
        }
        return new GuestModel(file, Files.size(file));
    }

    /** What the engine calls it. */
    public String name() {
        return String.valueOf(file.getFileName())
                .replaceFirst("(?i)\\.gguf$", "")
                .replaceAll("[^\\w.-]", "_");
    }

    /** Enough for the weights and a modest context. */
    public int memoryMib() {
        return VmSpec.MEMORY_MIB + (int) (size * 3 / 2 / Layout.MIB);
    }

    public VmSpec attachTo(VmSpec spec) {
        return spec.withDiskSize(spec.diskSize() + Io.roundUp(size * 11 / 10, Layout.MIB))
                .withDevices(
                        Map.of("model", file),
                        List.of(
                                "-drive", "if=none,id=model,format=raw,readonly=on,file=/files/model",
                                "-device", "virtio-blk-pci,drive=model,serial=model"));
    }

    public void serveOn(Vm vm) throws IOException {
        var name = name() + ".gguf";
        // The disk is the file, padded to whole sectors.
        vm.shell(
                "udevadm wait /dev/disk/by-id/virtio-model && head -c %s /dev/disk/by-id/virtio-model >/var/lib/1bit/models/%s && 1bit-use-model %s"
                        .formatted(size, name, name),
                PATIENCE);
        vm.awaitHealthy(PATIENCE);
    }
}
