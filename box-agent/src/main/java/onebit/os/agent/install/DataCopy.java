package onebit.os.agent.install;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.base.BadInput;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.model.ModelKind;
import org.apache.commons.io.file.PathUtils;

/** Fills the other disk's data partition. What that disk has stays, and a copy gets its name only when it is whole. */
record DataCopy(Machine machine, Disks disks, Mounts mounts, Context context) {
    /** Paths below /var that belong only to this boot disk, or whose contents are copied separately. */
    private static final Set<String> LEFT_OUT = Set.of(
            "tmp", "log", "cache", "lost+found", "lib", "lib/1bit", "lib/1bit-gateway", "lib/systemd", "lib/dbus");

    /** True for a disk that was just erased, and for one whose install was interrupted early. */
    boolean targetHasNoSettings() throws IOException {
        return !Files.exists(mounts.state("settings"))
                && DurableFiles.list(mounts.esp().resolve("setup")).stream()
                        .allMatch(file -> DurableFiles.nameOf(file).equalsIgnoreCase("README.txt"));
    }

    long sizeOfModels() throws IOException {
        return sizeOf(DurableFiles.list(machine.state("models")));
    }

    void copyModels(boolean isNew) throws IOException {
        DurableFiles.deleteTree(temporary());
        var folder = mounts.state("models");
        boolean hadNone = DurableFiles.list(folder).isEmpty();
        var missing = DurableFiles.list(machine.state("models")).stream()
                .filter(model -> Files.isDirectory(model) && !exists(folder.resolve(DurableFiles.nameOf(model))))
                .toList();
        long needed = sizeOf(missing);
        long free = Files.getFileStore(mounts.data()).getUsableSpace();
        if (needed > free) {
            throw new BadInput(
                    "the models need %s, and the other disk's data partition has %s free"
                            .formatted(Text.size(needed), Text.size(free)),
                    "remove a model from this box, and run the command again");
        }
        for (var model : missing) {
            addWithMeter(model, folder.resolve(DurableFiles.nameOf(model)));
        }
        // Keep the defaults of a disk that had models: with no link, its owner has chosen to serve the probe.
        if (isNew || hadNone) {
            for (var kind : ModelKind.values()) {
                add(machine.state(kind.defaultLink()), mounts.state(kind.defaultLink()));
            }
            var removed = machine.root().resolve(Catalog.REMOVED);
            add(removed, mounts.state(DurableFiles.nameOf(removed)));
        }
    }

    /** A new disk gets all settings. One that has its own gains only the SSH keys, so that the owner can log in. */
    void copySettings(boolean isNew) throws IOException {
        context.step(isNew ? "Copying the settings" : "Adding the SSH keys");
        // The update state describes versions that this install is about to overwrite.
        DurableFiles.deleteTree(mounts.state("update"));
        if (isNew) {
            copyOtherProgramsData();
            copyOwnSettings();
        } else {
            offerSshKeys();
        }
    }

    private void copyOtherProgramsData() throws IOException {
        var root = machine.path("/var");
        for (var folder : List.of(root, root.resolve("lib"))) {
            for (var entry : DurableFiles.list(folder)) {
                var name = root.relativize(entry).toString();
                if (!LEFT_OUT.contains(name)) {
                    add(entry, mounts.data().resolve(name));
                }
            }
        }
    }

    private void copyOwnSettings() throws IOException {
        var folder = Files.createDirectory(
                temporary(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        var moved = new Identity(machine, mounts).settings();
        for (var file : DurableFiles.list(machine.state("settings"))) {
            if (!moved.contains(DurableFiles.nameOf(file))) {
                disks.copy(file, folder.resolve(DurableFiles.nameOf(file)));
            }
        }
        Files.createDirectories(mounts.state(""));
        DurableFiles.rename(folder, mounts.state("settings"));
    }

    // The keys go through the setup folder, so they are added after any key change is undone at that disk's next boot.
    private void offerSshKeys() throws IOException {
        var own = DurableFiles.read(mounts.state("settings/ssh-keys"))
                .orElse("")
                .lines()
                .toList();
        var missing = DurableFiles.read(machine.state("settings/ssh-keys"))
                .orElse("")
                .lines()
                .filter(key -> !key.isBlank() && !own.contains(key))
                .map(key -> key + "\n")
                .collect(joining());
        if (!missing.isEmpty()) {
            // Any name that ends in .pub is taken for keys, and this one replaces no file of the owner's.
            DurableFiles.write(mounts.esp().resolve("setup/from-install.pub"), missing, DurableFiles.PRIVATE);
        }
    }

    private void addWithMeter(Path model, Path to) throws IOException {
        long size = sizeOf(List.of(model));
        var meter = context.meter("Copying " + DurableFiles.nameOf(model), size);
        var store = Files.getFileStore(mounts.data());
        long freeBefore = store.getUsableSpace();
        var copy = Task.start(() -> {
            add(model, to);
            return to;
        });
        long told = 0;
        while (!copy.finishesWithin(Duration.ofSeconds(1))) {
            long done = Math.clamp(freeBefore - store.getUsableSpace(), told, size);
            meter.advance(done - told);
            told = done;
        }
        copy.await();
        meter.advance(size - told);
    }

    private void add(Path from, Path to) throws IOException {
        if (exists(from) && !exists(to)) {
            Files.createDirectories(requireNonNull(to.getParent()));
            disks.copy(from, temporary());
            DurableFiles.rename(temporary(), to);
        }
    }

    private Path temporary() {
        return mounts.data().resolve(".copying");
    }

    private static boolean exists(Path path) {
        return Files.exists(path, LinkOption.NOFOLLOW_LINKS);
    }

    private static long sizeOf(List<Path> folders) throws IOException {
        long size = 0;
        for (var folder : folders) {
            size += PathUtils.sizeOf(folder);
        }
        return size;
    }
}
