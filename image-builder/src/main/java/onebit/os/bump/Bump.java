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
import onebit.os.engine.Architectures;
import onebit.os.engine.HrxArchitectures;
import onebit.os.engine.Registry;
import onebit.os.pins.Holds;
import onebit.os.pins.LockFile;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.store.Store;

/** Moves pins, makes the registry that fits them, and commits both. All is worked out before any file changes. */
public record Bump(Definition definition, Store store) {
    public static final String DEBIAN = "debian";

    /**
     * Moves source pins.
     *
     * @param only the one pin to move; otherwise all that are free to
     * @param to a commit on that pin's branch, or the start of its id, in place of the tip
     */
    public BumpReport sources(Optional<PinName> only, Optional<String> to) throws IOException {
        checkout().undoUnfinished();
        var pins = Pins.read(definition);
        var holds = Holds.read(definition);
        var registry = Registry.read(Registry.fileOf(definition));
        checkout().requireCommitted(pins.file());
        try (var sources = Sources.cached(pins, store, false)) {
            var plan = new SourceMoves(sources, holds);
            var moved = plan.make(only, to, definition.hrx().pinnedKernels());
            var fork = moved.commit(PinName.LLAMA_CPP);
            var part = HrxArchitectures.at(fork, registry, sources);
            var held = Stream.concat(plan.held().stream(), packageHolds(holds)).toList();
            var subject = "Bump "
                    + plan.moves().stream()
                            .map(move -> move.name() + " to " + BumpReport.shortened(move.to()))
                            .collect(joining(", "));
            var report = report(subject, plan.moves(), EngineKind.HRX, registry, part, held);
            var files = plan.moves().isEmpty() ? Map.<Path, String>of() : Map.of(pins.file(), moved.text());
            return commit(report, files, registry, registry.with(EngineKind.HRX, part));
        }
    }

    /** Moves the package lock to the archive's index. A newer index with the same packages is no move. */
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
            moves.add(new BumpReport.Move(
                    DEBIAN, old.date().toString(), lock.date().toString(), List.of(), ""));
            Difference.between(old.versions(), lock.versions())
                    .forEach(one -> moves.add(new BumpReport.Move(one.name(), one.from(), one.to(), List.of(), "")));
        }
        var held = new ArrayList<>(result.held());
        Holds.read(definition)
                .pins()
                .forEach((name, hold) -> held.add(new BumpReport.Held(name.toString(), hold.at(), "", hold.reason())));
        var part = result.registry().part(EngineKind.STOCK).orElseThrow();
        var report = report("Bump debian to " + lock.date(), moves, EngineKind.STOCK, registry, part, held);
        var files = moves.isEmpty() ? Map.<Path, String>of() : Map.of(definition.lock(), LockFile.text(lock));
        return commit(report, files, registry, result.registry());
    }

    private static Stream<BumpReport.Held> packageHolds(Holds holds) {
        return holds.packages().entrySet().stream()
                .map(hold -> new BumpReport.Held(
                        hold.getKey(), hold.getValue().at(), "", hold.getValue().reason()));
    }

    private static BumpReport report(
            String subject,
            List<BumpReport.Move> moves,
            EngineKind kind,
            Registry before,
            Architectures after,
            List<BumpReport.Held> held) {
        var old = before.part(kind).map(Bump::names).orElse(List.of());
        var now = names(after);
        var unmoved =
                before.part(kind).equals(Optional.of(after)) ? "Nothing to move" : "Make the " + kind + " registry";
        return new BumpReport(
                moves.isEmpty() ? unmoved : subject,
                moves,
                now.stream().filter(name -> !old.contains(name)).toList(),
                old.stream().filter(name -> !now.contains(name)).toList(),
                held,
                "");
    }

    private static List<String> names(Architectures part) {
        return Stream.concat(part.loadable().stream(), part.served().stream()).toList();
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
