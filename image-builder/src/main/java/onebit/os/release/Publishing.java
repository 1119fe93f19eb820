package onebit.os.release;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.image.Keys;

/** The rules of publishing, which are the same for each kind of target. */
public record Publishing(Target target, boolean allowsPrivateKernels, Keys keys) {
    /** All that can be refused before anything is sent. */
    public void requireAcceptable(SignedRelease release) throws IOException {
        if (release.manifest().privateKernels() && !allowsPrivateKernels) {
            throw privateKernelsRefusal(release.name().toString(), target);
        }
        requireNotOlder(target, release.name(), Channel.WEEKLY);
        target.requireFits(release);
    }

    /** Safe to repeat. The channel moves only when the published files were read back whole. */
    public void publish(SignedRelease release) throws IOException {
        requireAcceptable(release);
        var name = release.name();
        if (!target.releases().contains(name)) {
            target.add(release);
        }
        if (!SignedRelease.verify(name + " at " + target, file -> target.open(name, file), keys)
                .equals(release.sums())) {
            throw Target.refusal(
                    "%s has another %s, and a release never changes".formatted(target, name),
                    "release under a higher version");
        }
        var channel = target.channelFor(name, Channel.WEEKLY, "");
        if (!target.channel(name, Channel.WEEKLY).equals(Optional.of(channel))) {
            target.point(channel, keys);
        }
        if (!target.channel(name, Channel.WEEKLY).equals(Optional.of(channel))) {
            throw new TryLater("%s does not show the new %s".formatted(target, channel.fileName()), "publish again");
        }
    }

    /** Keeps the newest releases of an image, and those that a channel names. */
    public void prune(ReleaseName image, int keep) throws IOException {
        var old = new ArrayList<>(target.releasesOf(image).stream().skip(keep).toList());
        for (var channel : Channel.NAMES) {
            target.current(image, channel).ifPresent(old::remove);
        }
        for (var release : old) {
            Progress.step("Removing %s from %s".formatted(release, target));
            target.remove(release);
        }
        target.removeUnfinished(image);
    }

    static void requireNotOlder(Target target, ReleaseName release, String channel) throws IOException {
        var now = target.channel(release, channel)
                .map(one -> one.release().version())
                .orElse("");
        if (!now.isEmpty() && Versions.ORDER.compare(release.version(), now) < 0) {
            throw Target.refusal(
                    "the %s channel is at %s, and no box would take the older %s"
                            .formatted(channel, now, release.version()),
                    "use a higher version, or first run: 1bit-os promote --withdraw " + now);
        }
    }

    public static BadInput privateKernelsRefusal(String image, Target target) {
        return Target.refusal(
                "%s holds private kernels, and %s is not meant for them".formatted(image, target),
                "if that target is not public, set private-kernels = true for it");
    }
}
