package onebit.os.bump;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.pins.GitSource;
import onebit.os.pins.Holds;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.SourcePin;
import onebit.os.pins.Sources;
import onebit.os.pins.Track;
import org.apache.commons.lang3.StringUtils;

/** Decides where each source pin goes in one bump. */
final class SourceMoves {
    private final Sources sources;
    private final Holds holds;
    private final Pins before;
    private final Map<PinName, BumpReport.Held> held = new EnumMap<>(PinName.class);
    private final Map<PinName, String> reasons = new EnumMap<>(PinName.class);
    private Pins pins;

    SourceMoves(Sources sources, Holds holds) {
        this.sources = sources;
        this.holds = holds;
        this.before = sources.pins();
        this.pins = before;
        holds.pins()
                .forEach((name, hold) ->
                        held.put(name, new BumpReport.Held(name.toString(), hold.at(), "", hold.reason())));
    }

    Collection<BumpReport.Held> held() {
        return held.values();
    }

    /** Returns the pins after the moves. A pin that is not in use is touched only if it is named. */
    Pins make(Optional<PinName> only, Optional<String> to, List<PinName> inUse) throws IOException {
        if (to.isPresent() && only.isEmpty()) {
            throw new BadInput("--to needs a pin", "write: 1bit-os bump PIN --to COMMIT, or --to TAG");
        }
        holds.requireKeptBy(pins);
        var names = Stream.concat(inUse.stream(), only.stream()).distinct().toList();
        boolean withEngine = only.orElse(PinName.ENGINE) == PinName.ENGINE;
        if (withEngine) {
            alongTrack(PinName.ENGINE, to);
        }
        // The hold file and the gitlinks are read at the engine's commit.
        pins = FirstCommits.record(pins, List.of(PinName.ENGINE), sources);
        for (var name : names) {
            var pin = pins.get(name);
            if (name == PinName.ENGINE) {
                continue;
            }
            if (only.equals(Optional.of(name))) {
                alongTrack(name, to);
            } else if (pin.commit().isEmpty() && pin.tag().isEmpty()) {
                reasons.put(name, "The engine names this commit.");
            } else if (withEngine && !followedEngine(pin) && only.isEmpty() && !staysWithEngine(pin)) {
                alongTrack(name, Optional.empty());
            }
            pins = FirstCommits.record(pins, List.of(name), sources);
            noteEngineHold(pin, "");
        }
        return pins;
    }

    /** What {@link #make} did, with the commits that each move brings. */
    List<BumpReport.Move> moves() throws IOException {
        var moves = new ArrayList<BumpReport.Move>();
        for (var to : pins.all().values()) {
            var from = before.get(to.name());
            if (!from.equals(to)) {
                moves.add(describe(from, to));
            }
        }
        return moves;
    }

    /**
     * Moves the pin to the commit that the new engine names, unless it is held. Returns false for an unchanged gitlink,
     * which must not undo an earlier bump of that pin.
     */
    private boolean followedEngine(SourcePin pin) throws IOException {
        var oldEngine = before.get(PinName.ENGINE).commit();
        if (oldEngine.equals(pins.get(PinName.ENGINE).commit())) {
            return false;
        }
        var requested = requested(pin);
        if (requested.isEmpty()
                || (requested.orElseThrow().hold().isEmpty()
                        && oldEngine.isPresent()
                        && sources.of(PinName.ENGINE).obtain(oldEngine.orElseThrow())
                        && sources.requestedBy(oldEngine.orElseThrow(), pin.name())
                                .equals(requested))) {
            return false;
        }
        var target = pin.at(requested.orElseThrow().commit(), Optional.empty());
        if (!isHeldBack(pin.name(), offered(pin, target))) {
            pins = pins.with(target);
            reasons.put(pin.name(), "The engine names this commit.");
        }
        return true;
    }

    /** Whether the engine names a commit off the pin's branch. Moving to the tip would lose that commit's changes. */
    private boolean staysWithEngine(SourcePin pin) throws IOException {
        if (!(pin.track() instanceof Track.Branch branch) || holds.pins().containsKey(pin.name())) {
            return false;
        }
        var commit = pins.commit(pin.name());
        if (requested(pin)
                .filter(one -> one.hold().isEmpty() && one.commit().equals(commit))
                .isEmpty()) {
            return false;
        }
        var tip = sources.refs(pin.name()).tip(branch);
        if (tip.equals(commit)
                || sources.of(pin.name()).onBranch(branch, commit, tip).isPresent()) {
            return false;
        }
        var why =
                "the engine names this commit, which is not on the branch or was dropped when the branch was rewritten;"
                        + " name the pin to move it";
        held.put(pin.name(), new BumpReport.Held(pin.name().toString(), commit, tip, why));
        return true;
    }

    private void alongTrack(PinName name, Optional<String> to) throws IOException {
        if (pins.get(name).tag().isEmpty()) {
            // A pin on a branch is recorded first, so that the engine's hold file has a commit to keep it at.
            pins = FirstCommits.record(pins, List.of(name), sources);
            // This call throws if the private kernels have no commit of their own to move.
            var _ = pins.commit(name);
        }
        var pin = pins.get(name);
        Progress.step("Fetching " + name);
        var offer = UpstreamCommit.of(pin, to, sources);
        var offered = offered(pin, offer.target());
        if (isHeldBack(name, offered) || noteEngineHold(pin, offered) || offered.isEmpty()) {
            noteTagChange(pin, offer);
        } else {
            pins = pins.with(offer.target());
            offer.tagChange().ifPresent(change -> reasons.put(name, StringUtils.capitalize(change) + "."));
        }
    }

    /** The target's tag where that is new, or else its commit; empty when the pin is there already. */
    private static String offered(SourcePin pin, SourcePin target) {
        return target.equals(pin)
                ? ""
                : (target.tag().equals(pin.tag()) ? target.commit() : target.tag()).orElseThrow();
    }

    private void noteTagChange(SourcePin pin, UpstreamCommit offer) {
        offer.tagChange()
                .ifPresent(change -> held.merge(
                        pin.name(),
                        new BumpReport.Held(
                                pin.name().toString(),
                                pin.commit().orElse(""),
                                "",
                                "%s; only a newer release or --to moves it".formatted(change)),
                        (hold, _) -> new BumpReport.Held(
                                hold.name(), hold.at(), hold.offered(), hold.reason() + " (" + change + ")")));
    }

    private boolean isHeldBack(PinName name, String offered) {
        var hold = holds.pins().get(name);
        if (hold != null) {
            held.put(name, new BumpReport.Held(name.toString(), hold.at(), offered, hold.reason()));
        }
        return hold != null;
    }

    private boolean noteEngineHold(SourcePin pin, String offered) throws IOException {
        var reason = pin.name() == PinName.HRX_SYSTEM
                ? requested(pin).flatMap(Sources.RequestedCommit::hold)
                : Optional.<String>empty();
        reason.ifPresent(why -> held.putIfAbsent(
                pin.name(), new BumpReport.Held(pin.name().toString(), pins.commit(pin.name()), offered, why)));
        return reason.isPresent();
    }

    private Optional<Sources.RequestedCommit> requested(SourcePin pin) throws IOException {
        return pin.follows() ? sources.requestedBy(pins.commit(PinName.ENGINE), pin.name()) : Optional.empty();
    }

    private BumpReport.Move describe(SourcePin from, SourcePin to) throws IOException {
        var source = sources.of(to.name());
        var reason = reasons.getOrDefault(to.name(), "");
        var commit = to.commit().orElseThrow();
        if (from.commit().isEmpty()) {
            source.require(commit);
            return BumpReport.Move.of(from, to, List.of(), reason + " The pin had no commit before.");
        }
        var change = source.change(from.commit().orElseThrow(), commit);
        var rewritten = to.track() instanceof Track.Branch(var branch)
                ? Optional.of("The branch %s was rewritten".formatted(branch))
                : Optional.<String>empty();
        var loss = change.map(known -> loss(known, rewritten.filter(_ -> reason.isEmpty())))
                .orElse(rewritten.map(cause -> cause + ": the").orElse("The")
                        + " old commit is gone from the repository.");
        return BumpReport.Move.of(
                from, to, change.map(GitSource.Change::brought).orElse(List.of()), reason + " " + loss);
    }

    private static String loss(GitSource.Change change, Optional<String> rewritten) {
        var dropped = Text.count(change.dropped().size(), "commit");
        if (change.dropped().isEmpty()) {
            return "";
        }
        if (change.brought().isEmpty()) {
            return "The pin moves back by %s.".formatted(dropped);
        }
        return rewritten.map(cause -> cause + ", or the pin was not on it: the").orElse("The")
                + " move drops %s.".formatted(dropped);
    }
}
