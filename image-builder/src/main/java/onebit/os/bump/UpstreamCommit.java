package onebit.os.bump;

import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.pins.ReleaseTag;
import onebit.os.pins.RemoteRefs;
import onebit.os.pins.SourcePin;
import onebit.os.pins.Sources;
import onebit.os.pins.Track;

/**
 * Where a pin's own branch or tags would take it, ignoring holds.
 *
 * @param tagChange what became of the tag that the pin is at, if it was moved or deleted
 */
record UpstreamCommit(SourcePin target, Optional<String> tagChange) {
    private static final String ID_START = "\\p{XDigit}{7,40}";

    /** {@code to} is what the user asks for in place of the tip or the newest release. */
    static UpstreamCommit of(SourcePin pin, Optional<String> to, Sources sources) throws IOException {
        var wanted = to.map(typed -> typed.strip().toLowerCase(Locale.ROOT));
        var target = switch (pin.track()) {
            case Track.Branch branch -> onBranch(pin, branch, wanted, sources);
            case Track.Tag(var tag) ->
                wanted.isPresent()
                        ? release(pin, wanted.orElseThrow(), sources.refs(pin.name()))
                        : newestRelease(pin, tag, sources.refs(pin.name()));
        };
        return new UpstreamCommit(target, sources.refs(pin.name()).tagChange());
    }

    private static SourcePin onBranch(SourcePin pin, Track.Branch branch, Optional<String> to, Sources sources)
            throws IOException {
        if (to.filter(wanted -> !wanted.matches(ID_START)).isPresent()) {
            throw new BadInput(
                    "%s tracks the branch %s, so --to needs a commit id of 7 to 40 hex digits"
                            .formatted(pin.name(), branch.name()),
                    "give one; to track tags, replace the pin's branch with a tag");
        }
        var tip = sources.refs(pin.name()).tip(branch);
        if (to.isEmpty()) {
            return pin.at(tip, Optional.empty());
        }
        var commit = sources.of(pin.name())
                .onBranch(branch, to.orElseThrow(), tip)
                .orElseThrow(() -> new BadInput(
                        "%s is not on the branch %s of %s".formatted(to.orElseThrow(), branch.name(), pin.name()),
                        "merge it there first; " + howToTry(pin)));
        return pin.at(commit, Optional.empty());
    }

    /** Moves only to a newer release, since the pin's own tag may have been moved and an older one is a downgrade. */
    private static SourcePin newestRelease(SourcePin pin, String present, RemoteRefs refs) {
        var newest = refs.releases().tailMap(present, false).lastEntry();
        return newest == null ? pin : pin.at(newest.getValue(), Optional.of(newest.getKey()));
    }

    /** Finds a release by its tag, or by a prefix of its commit id. */
    private static SourcePin release(SourcePin pin, String wanted, RemoteRefs refs) {
        var tag = ReleaseTag.parse(wanted)
                .or(() -> refs.releases().descendingKeySet().stream()
                        .filter(one ->
                                wanted.matches(ID_START) && refs.commitOf(one).startsWith(wanted))
                        .findFirst())
                .orElseThrow(() -> new BadInput(
                        "%s tracks releases, and %s is neither a release's tag nor its commit"
                                .formatted(pin.name(), wanted),
                        "give a tag such as %s; %s".formatted(pin.tag().orElseThrow(), howToTry(pin))));
        return pin.at(refs.commitOf(tag), Optional.of(tag));
    }

    private static String howToTry(SourcePin pin) {
        return "to try other work, use `1bit-os build --source %s=COMMIT`".formatted(pin.name());
    }
}
