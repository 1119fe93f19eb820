package onebit.os.bump;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failure;
import onebit.os.debian.Mirror;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.engine.BuildContext;
import onebit.os.engine.Engine;
import onebit.os.engine.Registry;
import onebit.os.image.Project;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.Holds;
import onebit.os.pins.LockFile;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.SourcePin;
import onebit.os.pins.Sources;
import onebit.os.store.Store;

/** Records what a build from the source pins needs beside the Debian lock. It moves no pin. Each method returns what it did. */
public record EngineLocker(Definition definition, Store store, Mirror mirror) {
    /**
     * Records what the definition's engine still lacks. An engine without pins must not fail when the pins' servers are
     * unreachable.
     */
    public List<String> lockWhatIsMissing() throws IOException {
        var engine = Engine.of(definition.engine());
        if (engine.pins(definition).isEmpty()) {
            return lockCommitsIfReachable();
        }
        var lines = lockPins();
        return engine.lacksBuildRecord(definition, Pins.read(definition))
                ? Stream.concat(lines.stream(), lockBuild(engine).stream()).toList()
                : lines;
    }

    /** Records the commit of each pin that has none, and regenerates the registry for the pins. */
    public List<String> lockPins() throws IOException {
        var before = Registry.read(Registry.fileOf(definition));
        try (var sources = Sources.cached(Pins.read(definition), store, mirror.offline())) {
            var pins = withCommits(sources);
            var registry = Engines.updated(before, engine -> engine.architecturesFromPins(pins, before, sources));
            var lines = new ArrayList<>(write(pins, sources));
            if (!registry.equals(before)) {
                AtomicFile.writeString(Registry.fileOf(definition), registry.text());
                lines.add(Registry.fileOf(definition) + ": made for the pinned llama.cpp");
            }
            return lines;
        }
    }

    /** Builds the engine to record the hashes of its toolchain and downloads, which only a build reveals. */
    public List<String> lockBuilds() throws IOException {
        var lines = new ArrayList<String>();
        for (var kind : EngineKind.values()) {
            lines.addAll(lockBuild(Engine.of(kind)));
        }
        return lines;
    }

    private List<String> lockBuild(Engine engine) throws IOException {
        var project = new Project(definition, LockFile.read(definition.lock()));
        engine.buildTools().forEach(tools -> project.requireFreshLock(tools.setName()));
        var stored = BuildRecord.read(definition);
        var made = engine.recordBuild(
                        new BuildContext(definition, store, project.packages(store, mirror), mirror.offline()))
                .orElse(stored);
        if (made.equals(stored)) {
            return List.of();
        }
        AtomicFile.writeString(made.file(), made.text());
        return List.of("%s: the hashes of %s"
                .formatted(made.file(), String.join(", ", made.hashes().keySet())));
    }

    private List<String> lockCommitsIfReachable() throws IOException {
        if (Files.notExists(Pins.fileOf(definition))) {
            return List.of();
        }
        try (var sources = Sources.cached(Pins.read(definition), store, false)) {
            var names = Engines.pins(definition);
            if (sources.pins().unrecorded(names).isEmpty()) {
                return List.of();
            }
            // Probe only the servers that are needed: the engine's for gitlinks, and another pin's only to resolve its
            // own tag.
            for (var pin : sources.pins().all().values()) {
                if (pin.name() == PinName.ENGINE
                        || (names.contains(pin.name())
                                && pin.awaitsCommit()
                                && pin.tag().isPresent())) {
                    sources.probe(pin.name());
                }
            }
            return write(withCommits(sources), sources);
        } catch (Failure e) {
            return List.of(
                    "The commits in %s were not recorded: %s".formatted(Pins.FILE, e.problem()),
                    "A %s image does not need them. `1bit-os lock pins` records them, and `1bit-os lock debian` does not try."
                            .formatted(definition.engine()));
        }
    }

    private Pins withCommits(Sources sources) throws IOException {
        var pins = FirstCommits.record(sources.pins(), Engines.pins(definition), sources);
        Holds.read(definition).requireKeptBy(pins);
        return pins;
    }

    private static List<String> write(Pins after, Sources sources) throws IOException {
        var before = sources.pins();
        var lines = new ArrayList<String>();
        for (var pin : after.all().values()) {
            if (!pin.equals(before.get(pin.name()))) {
                var origin = pin.tag().map(tag -> "its tag " + tag).orElse("the engine");
                lines.add("%s: %s is at %s, which %s names"
                        .formatted(after.file(), pin.name(), after.commit(pin.name()), origin));
            } else if (before.get(PinName.ENGINE).awaitsCommit()) {
                leftBehind(pin, after.commit(PinName.ENGINE), sources).ifPresent(lines::add);
            }
        }
        if (!after.equals(before)) {
            AtomicFile.writeString(after.file(), after.text());
        }
        return lines;
    }

    /**
     * A note if a pin that follows the engine has a commit other than the one that the engine names. Such a commit is
     * often left over from when the engine's pin tracked a branch.
     */
    private static Optional<String> leftBehind(SourcePin pin, String engine, Sources sources) throws IOException {
        if (!pin.follows() || pin.commit().isEmpty()) {
            return Optional.empty();
        }
        var own = pin.commit().orElseThrow();
        return sources.requestedBy(engine, pin.name())
                .map(Sources.RequestedCommit::commit)
                .filter(named -> !named.equals(own))
                .map(named ->
                        "%s stays at %s, though the engine names %s; to take that, delete its commit and run `1bit-os lock pins`"
                                .formatted(pin.name(), own, named));
    }
}
