package onebit.os.agent.install;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import onebit.os.agent.boot.BootEntries;
import onebit.os.agent.boot.BootEntry;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.agent.machine.RunningSlot;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Progress;

/** Puts the running version into another disk's first slot, in place of any versions that it has. */
record SystemCopy(Machine machine, PartitionTables tables, BootEntry entry) {
    /** Looks for the running version's UKI before anything is erased. */
    static SystemCopy of(Machine machine, PartitionTables tables) throws IOException {
        var version = machine.image().version();
        var entry = new BootEntries(machine)
                .all().stream()
                        .filter(one -> one.version().equals(version))
                        .findFirst()
                        .orElseThrow(() -> new Failed(
                                "the running version %s has no boot entry on its disk".formatted(version),
                                "restart the box, and run the command again; nothing was written"));
        return new SystemCopy(machine, tables, entry);
    }

    void writeTo(Target target, Path esp, Context context) throws IOException {
        var entries = esp.resolve("EFI/Linux");
        var slot = PartitionTables.Slot.A;
        // No boot entry may point at a slot while it is written.
        for (var file : Io.list(entries)) {
            if (DurableFiles.nameOf(file).toLowerCase(Locale.ROOT).endsWith(".efi")) {
                DurableFiles.delete(file);
            }
        }
        // These files from the initrd describe the versions whose boot entries were just deleted.
        for (var note : List.of("running", "damaged", "gave-up")) {
            DurableFiles.delete(esp.resolve("1bit").resolve(note));
        }
        tables.emptySlot(target.path, slot.other());
        tables.emptySlot(target.path, slot);
        var running = new RunningSlot(machine, tables);
        var meter = context.meter("Copying the system", running.size("root") + running.size("verity"));
        write(running, "root", tables.device(target.path, slot.root), meter);
        write(running, "verity", tables.device(target.path, slot.verity), meter);
        var image = machine.image();
        tables.nameSlot(target.path, slot, image.version());

        for (var name : List.of("loader/loader.conf", "setup/README.txt")) {
            // An owner may have tidied the README away.
            if (Files.exists(machine.path("/efi/" + name))) {
                copy(machine.path("/efi/" + name), esp.resolve(name));
            }
        }
        copy(entry.file(), entries.resolve("%s_%s.efi".formatted(image.name(), image.version())));
    }

    private void write(RunningSlot running, String part, String device, Progress.Meter meter) throws IOException {
        try (var in = running.open(part);
                var out = FileChannel.open(machine.path(device), StandardOpenOption.WRITE)) {
            Io.copy(in, meter.counting(Channels.newOutputStream(out)));
            out.force(true);
        }
    }

    private static void copy(Path from, Path to) throws IOException {
        var temporary = Files.createDirectories(requireNonNull(to.getParent())).resolve(".copying");
        Files.copy(from, temporary, StandardCopyOption.REPLACE_EXISTING);
        AtomicFile.flush(temporary);
        DurableFiles.rename(temporary, to);
    }
}
