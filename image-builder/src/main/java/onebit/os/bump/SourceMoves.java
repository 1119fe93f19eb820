package onebit.os.bump;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.pins.GitSource;
import onebit.os.pins.Holds;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.SourcePin;
import onebit.os.pins.Sources;

/** Decides where each source pin goes in one bump. */
final class SourceMoves {
    private final Sources sources;
    private final Holds holds;
    private final List<BumpReport.Move> moves = new ArrayList<>();
    private final SortedMap<PinName, BumpReport.Held> held = new TreeMap<>();
    private Pins pins;

    SourceMoves(Sources sources, Holds holds) {
        this.sources = sources;
        this.holds = holds;
        this.pins = sources.pins();
        holds.pins()
                .forEach((name, hold) ->
                        held.put(name, new BumpReport.Held(name.toString(), hold.at(), "", hold.reason())));
    }

    List<BumpReport.Move> moves() {
        return moves;
    }

    Collection<BumpReport.Held> held() {
        return held.values();
    }

    /** Returns the pins after the moves. The private kernels are touched only if they are in use, or named. */
    Pins make(Optional<PinName> only, Optional<String> to, boolean kernelsInUse) throws IOException {
        if (to.isPresent() && (only.isEmpty() || !to.orElseThrow().strip().matches("\\p{XDigit}{7,40}"))) {
            throw new BadInput(
                    "--to needs a pin, and a commit id of 7 to 40 hex digits", "write: 1bit-os bump PIN --to COMMIT");
        }
        var broken = holds.brokenBy(pins);
        if (!broken.isEmpty()) {
            throw new BadInput("a hold is not kept:" + Text.quote(broken), "put the pin back, or change the hold");
        }
        var oldEngine = pins.commit(PinName.ENGINE);
        if (only.orElse(PinName.ENGINE) == PinName.ENGINE) {
            toBranch(PinName.ENGINE, to);
        }
        for (var pin : pins.all().values()) {
            var name = pin.name();
            boolean named = only.equals(Optional.of(name));
            boolean inUse =
                    name != PinName.GPU_KERNELS || (kernelsInUse && pin.commit().isPresent());
            if (name == PinName.ENGINE || !(named || inUse)) {
                continue;
            }
            if (named) {
                toBranch(name, to);
            } else if (!followedEngine(pin, oldEngine) && only.isEmpty() && !staysWithEngine(pin)) {
                toBranch(name, Optional.empty());
            }
            noteEngineHold(pin, "");
        }
        return pins;
    }

    /** A gitlink that did not change says nothing new, and must not undo an earlier bump of that pin. */
    private boolean followedEngine(SourcePin pin, String oldEngine) throws IOException {
        if (oldEngine.equals(pins.commit(PinName.ENGINE))) {
            return false;
        }
        var wish = wish(pin);
        if (wish.isEmpty()
                || (wish.orElseThrow().hold().isEmpty()
                        && sources.of(PinName.ENGINE).obtain(oldEngine)
                        && sources.wishOf(oldEngine, pin.name()).equals(wish))) {
            return false;
        }
        var commit = wish.orElseThrow().commit();
        if (!isHeldBack(pin.name(), commit)) {
            move(pin.name(), commit, "The engine names this commit.");
        }
        return true;
    }

    /** The branch's tip would lose what the engine chose an off-branch commit for. */
    private boolean staysWithEngine(SourcePin pin) throws IOException {
        var commit = pins.commit(pin.name());
        var source = sources.of(pin.name());
        if (holds.pins().containsKey(pin.name())
                || wish(pin)
                        .filter(wish -> wish.hold().isEmpty() && wish.commit().equals(commit))
                        .isEmpty()) {
            return false;
        }
        var tip = source.tip();
        if (tip.equals(commit) || source.onBranch(commit, tip).isPresent()) {
            return false;
        }
        var why = "the engine names this commit, which is off the branch or was dropped when the branch was rewritten;"
                + " name the pin to move it";
        held.put(pin.name(), new BumpReport.Held(pin.name().toString(), commit, tip, why));
        return true;
    }

    private void toBranch(PinName name, Optional<String> to) throws IOException {
        var pin = pins.get(name);
        var present = pins.commit(name);
        Progress.step("Fetching " + name);
        var source = sources.of(name);
        var target = source.tip();
        if (to.isPresent()) {
            var wanted = to.orElseThrow().strip().toLowerCase(Locale.ROOT);
            target = source.onBranch(wanted, target)
                    .orElseThrow(() -> new BadInput(
                            "%s is not on the branch %s of %s".formatted(wanted, pin.branch(), name),
                            "merge it there first; to try unmerged work, use `1bit-os build --source %s=COMMIT`"
                                    .formatted(name)));
        }
        var offered = target.equals(present) ? "" : target;
        if (!isHeldBack(name, target) && !noteEngineHold(pin, offered)) {
            move(name, target, "");
        }
    }

    private boolean isHeldBack(PinName name, String target) {
        var hold = holds.pins().get(name);
        if (hold != null && !hold.at().equals(target)) {
            held.put(name, new BumpReport.Held(name.toString(), hold.at(), target, hold.reason()));
        }
        return hold != null;
    }

    private boolean noteEngineHold(SourcePin pin, String offered) throws IOException {
        var reason =
                pin.name() == PinName.HRX_SYSTEM ? wish(pin).flatMap(Sources.Wish::hold) : Optional.<String>empty();
        var commit = pins.commit(pin.name());
        reason.ifPresent(why ->
                held.putIfAbsent(pin.name(), new BumpReport.Held(pin.name().toString(), commit, offered, why)));
        return reason.isPresent();
    }

    private Optional<Sources.Wish> wish(SourcePin pin) throws IOException {
        return pin.follows() ? sources.wishOf(pins.commit(PinName.ENGINE), pin.name()) : Optional.empty();
    }

    private void move(PinName name, String target, String why) throws IOException {
        var from = pins.commit(name);
        if (from.equals(target)) {
            return;
        }
        var change = sources.of(name).change(from, target);
        var brought = change.map(GitSource.Change::brought).orElse(List.of());
        var branch = pins.get(name).branch();
        var note = change.map(known -> loss(known, branch, why.isEmpty()))
                .orElse("The branch %s was rewritten: the old commit is gone from the repository.".formatted(branch));
        moves.add(new BumpReport.Move(name.toString(), from, target, brought, (why + " " + note).strip()));
        pins = pins.moved(name, target);
    }

    private static String loss(GitSource.Change change, String branch, boolean alongBranch) {
        var dropped = Text.count(change.dropped().size(), "commit");
        if (change.dropped().isEmpty()) {
            return "";
        }
        if (change.brought().isEmpty()) {
            return "The pin moves back by %s.".formatted(dropped);
        }
        return alongBranch
                ? "The branch %s was rewritten, or the pin lay off it: the move drops %s.".formatted(branch, dropped)
                : "The move drops %s.".formatted(dropped);
    }
}
