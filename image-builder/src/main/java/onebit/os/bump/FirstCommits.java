package onebit.os.bump;

import java.io.IOException;
import java.util.List;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;

/** Finds the commit of each pin that has none yet: the one that its tag names, or else the one that the engine names. */
final class FirstCommits {
    private FirstCommits() {}

    /** A pin that has a commit keeps it. {@code names} has the engine first. */
    static Pins record(Pins before, List<PinName> names, Sources sources) throws IOException {
        var pins = before;
        for (var name : names) {
            var pin = pins.get(name);
            if (pin.awaitsCommit()) {
                pins = pins.moved(
                        name,
                        pin.tag().isPresent()
                                ? ofTag(name, pin.tag().orElseThrow(), sources)
                                : namedByEngine(name, pins.commit(PinName.ENGINE), sources));
            }
        }
        return pins;
    }

    private static String ofTag(PinName name, String tag, Sources sources) throws IOException {
        Progress.step("Fetching %s %s".formatted(name, tag));
        var commit = sources.refs(name).commitOf(tag);
        sources.of(name).require(commit);
        return commit;
    }

    private static String namedByEngine(PinName name, String engine, Sources sources) throws IOException {
        return sources.requestedBy(engine, name)
                .orElseThrow(() -> new Failed(
                        "the engine at %s has no gitlink %s".formatted(engine, name.pathInEngine()),
                        "give %s a commit in %s".formatted(name, Pins.FILE)))
                .commit();
    }
}
