package onebit.os.release;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.crypto.Checksums;
import onebit.os.image.DiskImage;
import onebit.os.keys.SigningKeys;
import org.apache.commons.lang3.StringUtils;

/** The one way to change a target, with the same rules for each kind of target and each command. */
public record Publishing(Target target, Policy policy, SigningKeys keys) {
    /** For {@code moveTo}: boxes are to get their updates only by a push. */
    public static final String NO_ADDRESS = "none";

    /** {@code moveTo} is a new update address that a release may have, although the previous release had another. */
    public record Policy(boolean privateKernels, Optional<String> moveTo) {
        public static final Policy STRICT = new Policy(false, Optional.empty());
    }

    /** What the rules need to know of an image, which its definition tells before it is built. */
    public record Candidate(ReleaseName name, boolean privateKernels, Optional<String> updateUrl) {}

    /** Makes every check that is possible before the release is made. */
    public void requireAcceptable(Candidate image, String channel, EarlierReleases earlier) throws IOException {
        requireNoLeak(image.name(), image.privateKernels());
        target.requireUsable(image.name());
        requireNotOlder(target.channel(image.name(), channel), image.name());
        requireReachable(image, earlier.before(image.name(), target));
    }

    public void requireGate(DiskImage image, String channel, Promotion.Evidence evidence) throws IOException {
        new Promotion(target).requireGate(image.manifest(), image.commandLine(), channel, evidence);
    }

    /** Safe to repeat. The channel moves only when the published files were read back whole. */
    public void publish(SignedRelease release, String channel, Promotion.Evidence evidence) throws IOException {
        var name = release.name();
        requireNoLeak(name, release.manifest().privateKernels());
        target.requireFits(release);
        try (var _ = target.lock()) {
            requireNotOlder(target.channel(name, channel), name);
            if (!target.has(name)) {
                target.add(release);
            }
            if (!approve(name, channel, evidence).equals(release.sums())) {
                throw neverChanges(name);
            }
            move(name, channel, evidence);
        }
    }

    /** Checks all that {@link #promote} does, and changes nothing. Returns the release's checksums. */
    public Checksums approve(ReleaseName release, String channel, Promotion.Evidence evidence) throws IOException {
        requireNotOlder(target.channel(release, channel), release);
        var sums = SignedRelease.verify(release + " at " + target, file -> target.open(release, file), keys);
        new Promotion(target).require(release, channel, evidence);
        return sums;
    }

    /** Points a channel at a release that is there. */
    public void promote(ReleaseName release, String channel, Promotion.Evidence evidence) throws IOException {
        try (var _ = target.lock()) {
            approve(release, channel, evidence);
            move(release, channel, evidence);
        }
    }

    /**
     * Empties each channel that names the release, and returns those. Boxes then stay where they are. The other
     * channels note the withdrawal too, for boxes that have an update delay.
     */
    public List<String> withdraw(ReleaseName release, Optional<String> only) throws IOException {
        var emptied = new ArrayList<String>();
        try (var _ = target.lock()) {
            var channels = target.channels(release).stream()
                    .filter(channel -> only.orElse(channel.channel()).equals(channel.channel()))
                    .toList();
            if (only.isPresent() && channels.isEmpty()) {
                throw Target.refusal("%s has no channel %s".formatted(target, only.orElseThrow()), "check its name");
            }
            for (var channel : channels) {
                if (!channel.withdrawn().contains(release.version())) {
                    target.replace(Optional.of(channel), channel.without(release.version(), Instant.now()), keys);
                    if (channel.release().equals(release)) {
                        emptied.add(channel.channel());
                    }
                }
            }
        }
        return emptied;
    }

    /** Keeps the newest releases of an image, and those that a channel names. */
    public void prune(ReleaseName image, int keep) throws IOException {
        try (var _ = target.lock()) {
            var old =
                    new ArrayList<>(target.releasesOf(image).stream().skip(keep).toList());
            target.channels(image).forEach(channel -> old.remove(channel.release()));
            for (var release : old) {
                Progress.step("Removing %s from %s".formatted(release, target));
                target.remove(release);
            }
            target.removeUnfinished(image);
        }
    }

    public Failure neverChanges(ReleaseName name) {
        return Target.refusal(
                "%s has another %s, and a release never changes".formatted(target, name),
                "release under a higher version");
    }

    private void move(ReleaseName release, String name, Promotion.Evidence evidence) throws IOException {
        var present = target.channel(release, name);
        requireNotOlder(present, release);
        var next = new Channel(
                        name, release, target.urlOf(release), evidence.waiver().orElse(""))
                .replacing(present, Instant.now());
        if (!present.equals(Optional.of(next))) {
            target.replace(present, next, keys);
        }
    }

    private static void requireNotOlder(Optional<Channel> channel, ReleaseName release) {
        var now = channel.map(one -> one.release().version()).orElse("");
        if (!now.isEmpty() && Versions.ORDER.compare(release.version(), now) < 0) {
            throw Target.refusal(
                    "the %s channel is at %s, and no box would take the older %s"
                            .formatted(channel.orElseThrow().channel(), now, release.version()),
                    "use a higher version, or first run: 1bit-os promote --withdraw " + now);
        }
    }

    private void requireNoLeak(ReleaseName image, boolean privateKernels) {
        if (privateKernels && !policy.privateKernels()) {
            throw Target.refusal(
                    "%s holds private kernels, and %s is not meant for them".formatted(image, target),
                    "if that target is not public, set private-kernels = true for it, or give `release` --allow-private-kernels");
        }
    }

    /** A box looks for its next update at the address in the release that it runs. */
    private void requireReachable(Candidate image, Optional<EarlierReleases.Fetched> before) throws IOException {
        var address = comparable(image.updateUrl());
        if (policy.moveTo().map(asked -> comparable(Optional.of(asked))).equals(Optional.of(address))) {
            return;
        }
        var howToAsk = "if that is meant, give `release` --move-to %1$s, or set move-to = \"%1$s\" for the target"
                .formatted(address);
        if (before.isPresent()) {
            var old = comparable(before.orElseThrow().updateUrl());
            // Boxes that had no address lose nothing by getting one.
            if (!old.equals(address) && !old.equals(NO_ADDRESS)) {
                throw Target.refusal(
                        "the update address of %s is %s, and that of %s is %s, so a box that takes it would no longer follow the same channels"
                                .formatted(
                                        before.orElseThrow().name().version(),
                                        old,
                                        image.name().version(),
                                        address),
                        "correct [update] url in the definition; " + howToAsk);
            }
        } else if (image.updateUrl().isEmpty()) {
            throw Target.refusal(
                    image.name() + " has no update address, so a box that runs it would never look for another release",
                    "set [update] url in the definition; " + howToAsk);
        }
    }

    private static String comparable(Optional<String> address) {
        return StringUtils.stripEnd(address.orElse(NO_ADDRESS).strip(), "/");
    }
}
