package onebit.os.pins;

import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.base.Cause;
import onebit.os.base.Failed;

/**
 * The branches and tags that a pin's repository has now.
 *
 * @param commits by each ref's full name. An annotated tag has the commit that it names, not its own id
 */
public record RemoteRefs(SourcePin pin, Map<String, String> commits) {
    public String tip(Track.Branch branch) {
        var tip = commits.get("refs/heads/" + branch.name());
        if (tip == null) {
            throw new Failed(
                    "%s has no branch %s at %s".formatted(pin.name(), branch.name(), pin.url()),
                    "correct its branch in " + Pins.FILE);
        }
        return tip;
    }

    /** The commit of each release tag, oldest first. */
    public NavigableMap<String, String> releases() {
        var releases = new TreeMap<String, String>(ReleaseTag.ORDER);
        commits.forEach((ref, commit) -> {
            if (ref.matches(ReleaseTag.REFS + ReleaseTag.NAME)) {
                releases.put(ref.substring(ReleaseTag.REFS.length()), commit);
            }
        });
        return releases;
    }

    public String commitOf(String tag) {
        var releases = releases();
        var commit = releases.get(tag);
        if (commit == null) {
            throw new Failed(
                            "%s has no tag %s at %s".formatted(pin.name(), tag, pin.url()),
                            releases.isEmpty()
                                    ? "it has no release tag at all; give the pin a branch and a commit in " + Pins.FILE
                                    : "its newest release is %1$s; `1bit-os bump %2$s --to %1$s` takes that"
                                            .formatted(releases.lastKey(), pin.name()))
                    .causedBy(Cause.PIN_MISMATCH);
        }
        return commit;
    }

    /** Says what became of the pin's tag, unless it still names the pin's commit. */
    public Optional<String> tagChange() {
        return pin.tag().flatMap(tag -> {
            var now = releases().get(tag);
            return now == null
                    ? Optional.of("the tag %s of %s was deleted, or never published".formatted(tag, pin.name()))
                    : pin.commit()
                            .filter(commit -> !commit.equals(now))
                            .map(commit ->
                                    "the tag %s of %s was moved, or the pin edited: the tag names %s, but the pin is %s"
                                            .formatted(tag, pin.name(), now, commit));
        });
    }
}
