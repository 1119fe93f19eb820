package onebit.os.agent.update;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.agent.boot.BootEntries;
import onebit.os.agent.boot.BootEntry;
import onebit.os.agent.boot.UpdateState;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Malformed;
import onebit.os.base.Text;
import onebit.os.channel.ReleaseName;
import onebit.os.disk.Layout;

/** The slot that the box does not run from, and its boot entry. The caller holds the update lock. */
record IdleSlot(Machine machine, UpdateState state, PartitionTables tables, Sysupdate sysupdate) {
    /** The entry that the next boot would try. It excludes the running version, which has tries left in its trial. */
    Optional<BootEntry> waiting() throws IOException {
        return state.waiting()
                .filter(entry -> !entry.version().equals(machine.image().version()));
    }

    boolean holds(String version) throws IOException {
        return waiting().filter(entry -> entry.version().equals(version)).isPresent();
    }

    /** A version that the operator pushed is never removed because of what a channel says. */
    boolean wasPushed(String version) {
        return Files.exists(pushMarks().resolve(version));
    }

    void markPushed(String version) throws IOException {
        DurableFiles.write(pushMarks().resolve(version), "", DurableFiles.PUBLIC);
    }

    /** Throws if a part is too large for its partition. sysupdate would notice only after emptying the slot. */
    void requireFit(ReleaseName release, Path folder) throws IOException {
        long esp = Files.getFileStore(entries()).getUsableSpace();
        for (var file : leftovers()) {
            esp += Files.size(file);
        }
        var room = Map.of("verity", Layout.VERITY_SIZE, "root", Layout.ROOT_SLOT_SIZE, "efi", esp);
        for (var part : ReleaseName.PARTS) {
            long size = Files.size(folder.resolve(release.file(part)));
            long limit = requireNonNull(room.get(part));
            if (size > limit) {
                throw new Failed(
                        "%s is %s, and its partition has room for %s"
                                .formatted(release.file(part), Text.size(size), Text.size(limit)),
                        part.equals("efi")
                                ? "delete what does not belong on the box's ESP"
                                : "release a smaller image");
            }
        }
    }

    /** Writes the version to the idle slot, from the files that {@link Staging#markVerified} was given. */
    void write(String version, boolean pushed) throws IOException {
        // Write the state files first, so that a full disk leaves the slot as it was.
        state.recordWhatWorks();
        if (pushed) {
            markPushed(version);
        }
        state.setPending(version);
        for (var mark : Io.list(pushMarks())) {
            if (!(pushed && DurableFiles.nameOf(mark).equals(version))) {
                DurableFiles.delete(mark);
            }
        }
        try {
            state.devices().loader().forgetDefaultEntry();
            empty();
            sysupdate.install(version);
            Malformed.unless(holds(version), "systemd-sysupdate has left no boot entry");
        } catch (IOException e) {
            drop();
            throw new Failed(
                    "version %s could not be written to the idle slot: %s".formatted(version, IoErrors.reason(e)),
                    "the running version is not touched; see `1bit-os box HOST logs`, and update again",
                    e);
        }
    }

    /** Removes the pending version, boot entry and all. It needs no free space. */
    void drop() throws IOException {
        empty();
        state.clearPending();
        DurableFiles.deleteTree(pushMarks());
    }

    // Delete the boot entry first, since none may point at a slot that is being written. Reset the slot's labels, since
    // sysupdate does not start over on a slot that a power cut has left half written.
    private void empty() throws IOException {
        for (var file : leftovers()) {
            DurableFiles.delete(file);
        }
        var disk = PartitionTables.bootDisk(machine);
        tables.emptySlot(disk, tables.slotOf(disk, machine.image().version()).other());
    }

    /** The idle slot's UKI, half-written UKIs, and the fragments of those that fsck has recovered on the ESP. */
    private List<Path> leftovers() throws IOException {
        var image = machine.image();
        var running = Pattern.quote(image.name() + "_" + image.version()) + "(\\+.*)?\\.efi";
        return Stream.concat(
                        state.entries().files().stream().filter(file -> {
                            var name = DurableFiles.nameOf(file);
                            return (name.startsWith(image.name() + "_") || name.startsWith("."))
                                    && !name.matches(running);
                        }),
                        Io.list(machine.path("/efi")).stream()
                                .filter(file -> DurableFiles.nameOf(file).matches("(?i)FSCK.*\\.REC")))
                .filter(Files::isRegularFile)
                .toList();
    }

    private Path entries() {
        return machine.path(BootEntries.FOLDER);
    }

    private Path pushMarks() {
        return machine.state("update/pushed");
    }
}
