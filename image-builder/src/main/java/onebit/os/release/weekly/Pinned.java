package onebit.os.release.weekly;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import onebit.os.base.AtomicFile;
import onebit.os.base.Difference;
import onebit.os.definition.Definition;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import org.apache.commons.lang3.StringUtils;

/** What a definition pins at one moment: its Debian packages and its sources. */
record Pinned(Lock lock, Pins pins) {
    /** The smallest change that can be held: one source pin, or all packages built from one Debian source package. */
    record Change(String name, boolean debian, String from, String to) {}

    static Pinned now(Definition definition) {
        return new Pinned(LockFile.read(definition.lock()), Pins.read(definition));
    }

    /** Lists Debian's changes first and the engine last, since the other sources follow the engine's pin. */
    List<Change> changesTo(Pinned newer) {
        var changes = new ArrayList<Change>();
        Difference.between(sourceVersions(), newer.sourceVersions())
                .forEach(one -> changes.add(new Change(one.name(), true, one.from(), one.to())));
        for (var name : List.of(PinName.values()).reversed()) {
            if (!place(name).equals(newer.place(name))) {
                changes.add(new Change(name.toString(), false, place(name), newer.place(name)));
            }
        }
        return changes;
    }

    /** The newer pins, but with these changes held back. */
    Pinned holding(List<Change> held, Pinned newer) {
        var sources = held.stream().filter(Change::debian).map(Change::name).collect(Collectors.toSet());
        var stillThere = newer.sourceVersions().keySet();
        var packages = new ArrayList<LockedPackage>();
        newer.lock.packages().stream()
                .filter(one -> !sources.contains(sourceOf(one)))
                .forEach(packages::add);
        // What the bump dropped comes back too, since a held package may depend on it.
        lock.packages().stream()
                .filter(one ->
                        sources.contains(sourceOf(one)) || (!sources.isEmpty() && !stillThere.contains(sourceOf(one))))
                .forEach(one -> packages.add(one.listedOn(lock.date())));
        packages.sort(Comparator.comparing(LockedPackage::name));
        var mixed = newer.pins;
        for (var change : held) {
            mixed = change.debian() ? mixed : mixed.with(pins.get(PinName.named(change.name())));
        }
        return new Pinned(new Lock(newer.lock.request(), newer.lock.date(), packages), mixed);
    }

    /** The lines for the holds file that keep a change from happening. */
    String holdFor(Change change, String reason) {
        if (!change.debian()) {
            return "[pins.\"%s\"]\ncommit = \"%s\"\nreason = \"%s\"\n"
                    .formatted(change.name(), pins.commit(PinName.named(change.name())), reason);
        }
        return lock.packages().stream()
                .filter(one -> sourceOf(one).equals(change.name()))
                .map(one -> "[packages.\"%s\"]\nversion = \"%s\"\nreason = \"%s\"\n"
                        .formatted(one.name(), one.version(), reason))
                .distinct()
                .collect(joining());
    }

    void writeTo(Definition definition) throws IOException {
        AtomicFile.writeString(definition.lock(), LockFile.text(lock));
        AtomicFile.writeString(pins.file(), pins.text());
    }

    /** A pin's commit, after its tag if it has one. */
    private String place(PinName name) {
        return Optional.ofNullable(pins.all().get(name))
                .flatMap(pin -> pin.commit()
                        .map(commit -> pin.tag().map(tag -> tag + " at ").orElse("") + commit))
                .orElse("");
    }

    private Map<String, String> sourceVersions() {
        return lock.packages().stream()
                .collect(Collectors.groupingBy(
                        Pinned::sourceOf,
                        Collectors.mapping(
                                LockedPackage::version,
                                Collectors.collectingAndThen(
                                        Collectors.toCollection(TreeSet::new), all -> String.join(", ", all)))));
    }

    /**
     * The pool has a folder for each source package. The Linux kernel comes from two, signed and unsigned, which count
     * as one.
     */
    private static String sourceOf(LockedPackage locked) {
        var parts = StringUtils.split(locked.path(), '/');
        return locked.local() || parts.length < 5
                ? locked.name()
                : parts[parts.length - 2].replaceFirst("^linux-signed-.*", "linux");
    }
}
