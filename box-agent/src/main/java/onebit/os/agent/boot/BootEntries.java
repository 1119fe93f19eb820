package onebit.os.agent.boot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;

/** This image's boot entries. The first look at them mounts the ESP. */
public record BootEntries(Machine machine) {
    public static final String FOLDER = "/efi/EFI/Linux";

    /** Leaves out empty files, which a power cut in the middle of a rename leaves on FAT. */
    public List<BootEntry> all() throws IOException {
        var entries = new ArrayList<BootEntry>();
        for (var entry : withEmptyOnes()) {
            if (Files.size(entry.file()) > 0) {
                entries.add(entry);
            }
        }
        return entries;
    }

    public Optional<BootEntry> find(String version, BootEntry.State state) throws IOException {
        return all().stream()
                .filter(entry -> entry.version().equals(version) && entry.state() == state)
                .findFirst();
    }

    public boolean isGood(String version) throws IOException {
        return find(version, BootEntry.State.GOOD).isPresent();
    }

    public boolean isWaiting(String version) throws IOException {
        return find(version, BootEntry.State.WAITING).isPresent();
    }

    public boolean isBad(String version) throws IOException {
        return find(version, BootEntry.State.BAD).isPresent();
    }

    /** systemd-bless-boot would mistake an empty file with the new name for a finished rename. */
    void deleteEmptyOnes() throws IOException {
        for (var entry : withEmptyOnes()) {
            if (Files.size(entry.file()) == 0) {
                DurableFiles.delete(entry.file());
            }
        }
    }

    /** Every file in the entries' folder. An ESP that cannot be read, as during a shutdown, must not look empty. */
    public List<Path> files() throws IOException {
        try (var files = Files.list(machine.path(FOLDER))) {
            return files.sorted().toList();
        }
    }

    private List<BootEntry> withEmptyOnes() throws IOException {
        return files().stream()
                .flatMap(file -> BootEntry.parse(machine.image().name(), file).stream())
                .toList();
    }
}
