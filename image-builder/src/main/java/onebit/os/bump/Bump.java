package onebit.os.bump;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Difference;
import onebit.os.base.Progress;
import onebit.os.base.TryLater;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Registry;
import onebit.os.pins.Holds;
import onebit.os.pins.LockFile;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.store.Store;

/** Moves pins, regenerates the registry for them, and commits both. No file changes until all is computed. */
public record Bump(Definition definition, Store store) {
    public static final String DEBIAN = "debian";

    /**
     * Moves source pins.
     *
     * @param only the one pin to move; otherwise every pin that is not held
     * @param to a commit on that pin's branch, or the start of its id, in place of the tip; or a release's tag
     */
    public BumpReport sources(Optional<PinName> only, Optional<String> to) throws IOException {
        checkout().undoUnfinished();
        var pins = Pins.read(definition);
        var holds = Holds.read(definition);
        var registry = Registry.read(Registry.fileOf(definition));
        checkout().requireCommitted(pins.file());
        try (var sources = Sources.cached(pins, store, false)) {
            var plan = new SourceMoves(sources, holds);
            var moved = plan.make(only, to, Engines.pins(definition));
            var moves = plan.moves();
            var after = Engines.updated(registry, engine -> engine.architecturesFromPins(moved, registry, sources));
            var held = Stream.concat(plan.held().stream(), packageHolds(holds)).toList();
            var subject = "Bump " + moves.stream().map(BumpReport.Move::summary).collect(joining(", "));
            var report = report(subject, moves, registry, after, held);
            var files = moves.isEmpty() ? Map.<Path, String>of() : Map.of(pins.file(), moved.text());
            return commit(report, files, registry, after);
        }
    }

    /** Updates the lock from the archive's index. A newer index with the same packages leaves the lock unchanged. */
    public BumpReport debian(Locker locker) throws IOException {
        checkout().undoUnfinished();
        var old = LockFile.read(definition.lock());
        var registry = Registry.read(Registry.fileOf(definition));
        checkout().requireCommitted(definition.lock());
        var result = locker.lock(definition);
        var lock = result.lock();
        if (lock.date().isBefore(old.date()) && locker.asOf().isEmpty()) {
            throw new TryLater(
                    "the mirror's index is from %s, and the lock's from %s".formatted(lock.date(), old.date()),
                    "wait for the mirror to catch up, or use another --mirror");
        }
        var moves = new ArrayList<BumpReport.Move>();
        if (!lock.packages().equals(old.packages()) || !lock.request().equals(old.request())) {
            moves.add(BumpReport.Move.ofVersions(
                    DEBIAN, old.date().toString(), lock.date().toString()));
            Difference.between(old.versions(), lock.versions())
                    .forEach(one -> moves.add(BumpReport.Move.ofVersions(one.name(), one.from(), one.to())));
        }
        var held = new ArrayList<>(result.held());
        Holds.read(definition)
                .pins()
                .forEach((name, hold) -> held.add(new BumpReport.Held(name.toString(), hold.at(), "", hold.reason())));
        var report = report("Bump debian to " + lock.date(), moves, registry, result.registry(), held);
        var files = moves.isEmpty() ? Map.<Path, String>of() : Map.of(definition.lock(), LockFile.text(lock));
        return commit(report, files, registry, result.registry());
    }

    private static Stream<BumpReport.Held> packageHolds(Holds holds) {
        return holds.packages().entrySet().stream()
                .map(hold -> new BumpReport.Held(
                        hold.getKey(), hold.getValue().at(), "", hold.getValue().reason()));
    }

    private static BumpReport report(
            String subject, List<BumpReport.Move> moves, Registry before, Registry after, List<BumpReport.Held> held) {
        var changed = Stream.of(EngineKind.values())
                .filter(kind -> !before.part(kind).equals(after.part(kind)))
                .toList();
        var old = names(before, changed);
        var now = names(after, changed);
        var unmoved = changed.isEmpty()
                ? "Nothing to move"
                : "Make the %s registry"
                        .formatted(changed.stream().map(EngineKind::toString).collect(joining(" and ")));
        return new BumpReport(
                moves.isEmpty() ? unmoved : subject,
                moves,
                now.stream().filter(name -> !old.contains(name)).toList(),
                old.stream().filter(name -> !now.contains(name)).toList(),
                held,
                "");
    }

    private static List<String> names(Registry registry, List<EngineKind> kinds) {
        return kinds.stream()
                .flatMap(kind -> registry.part(kind).stream())
                .flatMap(part -> Stream.concat(part.loadable().stream(), part.served().stream()))
                .distinct()
                .toList();
    }

    private BumpReport commit(BumpReport report, Map<Path, String> pins, Registry before, Registry after)
            throws IOException {
        if (pins.isEmpty() && before.equals(after)) {
            return report;
        }
        var files = new LinkedHashMap<>(pins);
        files.put(Registry.fileOf(definition), after.text());
        var id = checkout().commit(files, report.commitMessage());
        Progress.step(id.isEmpty() ? "The files are written; they are in no git repository" : "Committed " + id);
        return report.committedAs(id);
    }

    private Checkout checkout() {
        return new Checkout(definition.folder());
    }
}
