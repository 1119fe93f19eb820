package onebit.os.agent.boot;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.channel.Versions;

/** The files in /var/lib/1bit/update that one version leaves for the other. Every version reads and writes them. */
public record UpdateState(Machine machine, BootDevices devices) {
    /** Why the pending version's last boot was ended. It is on the ESP, since the initrd writes it too. */
    private static final String GAVE_UP = "/efi/1bit/gave-up";

    /** Hold it for each change. */
    public Closeable lock() throws IOException {
        return devices.lock().take();
    }

    public BootEntries entries() {
        return new BootEntries(machine);
    }

    /** The version that waits for its trial, or is in it. If it has no waiting boot entry, it is not yet written. */
    public Optional<String> pending() throws IOException {
        return firstLine(file("pending"));
    }

    /** Call this before the version's boot entry is written. */
    public void setPending(String version) throws IOException {
        // A used-up boot entry from an earlier attempt would make this attempt look as if it had failed.
        var spent = entries().find(version, BootEntry.State.BAD);
        if (spent.isPresent()) {
            DurableFiles.delete(spent.get().file());
        }
        DurableFiles.delete(machine.path(GAVE_UP));
        store(file("pending"), version);
        DurableFiles.delete(file("restarted"));
    }

    /** It needs no free space. */
    public void clearPending() throws IOException {
        DurableFiles.delete(file("pending"));
        DurableFiles.delete(machine.path(GAVE_UP));
    }

    /** The pending version's entry, if it has tries left. */
    public Optional<BootEntry> waiting() throws IOException {
        var version = pending();
        return version.isEmpty() ? Optional.empty() : entries().find(version.get(), BootEntry.State.WAITING);
    }

    /** Notes what works now, which the next version's trial then asks for. */
    public void recordWhatWorks() throws IOException {
        DurableFiles.write(
                file("expect"),
                Expectations.observe(machine, devices.healthChecks()).text(),
                DurableFiles.PUBLIC);
    }

    Expectations expectations() throws IOException {
        return Expectations.parse(DurableFiles.read(file("expect")).orElse(""));
    }

    /** Why the version is not to be fetched again, if it was rolled back. */
    public Optional<String> refusal(String version) throws IOException {
        return Optional.ofNullable(refusals().get(version));
    }

    /** Each version that was rolled back, oldest first, with the reason. */
    public SortedMap<String, String> refusals() throws IOException {
        var reasons = new TreeMap<String, String>(Versions.ORDER.thenComparing(Comparator.naturalOrder()));
        for (var file : DurableFiles.list(file("refused"))) {
            reasons.put(DurableFiles.nameOf(file), firstLine(file).orElse("no reason was stored"));
        }
        // A version that used up its tries with no verdict counts as refused, even before the refusal is stored.
        var version = pending().filter(it -> !it.equals(machine.image().version()) && !reasons.containsKey(it));
        if (version.isPresent() && entries().isBad(version.get())) {
            reasons.put(
                    version.get(),
                    firstLine(machine.path(GAVE_UP))
                            .orElse("it crashed or hung before it answered, or its root is damaged"));
        }
        return reasons;
    }

    public void refuse(String version, String reason) throws IOException {
        store(file("refused/" + version), reason);
    }

    void allow(String version) throws IOException {
        DurableFiles.delete(file("refused/" + version));
        DurableFiles.delete(file("postponed"));
    }

    void noteGivingUp(String reason) throws IOException {
        store(machine.path(GAVE_UP), reason);
    }

    /** Why the version last lost its tries, if the cause was outside the image. It may be fetched again. */
    public Optional<String> postponement(String version) throws IOException {
        return postponed().filter(it -> it.version().equals(version)).map(Postponement::reason);
    }

    public Optional<Postponement> postponed() throws IOException {
        return firstLine(file("postponed")).flatMap(Postponement::parse);
    }

    void postpone(Postponement postponement) throws IOException {
        store(file("postponed"), postponement.line());
    }

    /** Before a restart for the waiting version: notes its entry's name, which the loader changes as it counts a try. */
    public void recordRestart(BootEntry waiting) throws IOException {
        store(file("restarted"), BootEntries.FOLDER + "/" + DurableFiles.nameOf(waiting.file()));
    }

    /** Whether the box has restarted for the pending version, and the loader has not counted a try. */
    public boolean restartWasInVain() throws IOException {
        return firstLine(file("restarted"))
                .filter(entry -> Files.exists(machine.path(entry)))
                .isPresent();
    }

    private Path file(String name) {
        return machine.state("update/" + name);
    }

    private static Optional<String> firstLine(Path file) throws IOException {
        return DurableFiles.read(file).flatMap(text -> text.strip().lines().findFirst());
    }

    private static void store(Path file, String line) throws IOException {
        DurableFiles.write(file, line + "\n", DurableFiles.PUBLIC);
    }
}
