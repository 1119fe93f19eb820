package onebit.os.release;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Lazy;
import onebit.os.channel.ReleaseName;
import onebit.os.image.DiskImage;
import onebit.os.release.notes.Notes;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOSupplier;

/** An image on its way to some targets. `release` and `weekly` both go through this. */
public final class NewRelease {
    private final DiskImage image;
    private final List<Publishing> targets;
    private final String channel;
    private final EarlierReleases earlier;

    private NewRelease(DiskImage image, List<Publishing> targets, String channel, EarlierReleases earlier) {
        this.image = image;
        this.targets = targets;
        this.channel = channel;
        this.earlier = earlier;
    }

    /** Refuses, before any slow work, an image that one of the targets must not get. */
    public static NewRelease checked(DiskImage image, List<Publishing> targets, String channel, Store store)
            throws IOException {
        var earlier = new EarlierReleases(store);
        var candidate = new Publishing.Candidate(
                ReleaseName.of(image.manifest()),
                image.manifest().privateKernels(),
                DiskImage.withRootReader(image.file(), EarlierReleases::updateUrlIn));
        for (var target : targets) {
            ReleaseMaker.requireReleasable(image, target.keys());
            target.requireAcceptable(candidate, channel, earlier);
        }
        return new NewRelease(image, targets, channel, earlier);
    }

    /** Adds the release's files to a folder, and signs them. */
    public SignedRelease make(ReleaseMaker maker, Notes notes, Path folder) throws IOException {
        var olds = earlier.onChannels(
                name(), targets.stream().map(Publishing::target).toList());
        notes.write(image, olds, folder);
        maker.make(image, olds, folder);
        var release = SignedRelease.read(folder, maker.keys());
        for (var target : targets) {
            target.target().requireFits(release);
        }
        return release;
    }

    /** If a target already has exactly this image, its files are kept and only its channel moves. */
    public void publish(Promotion.Evidence evidence, IOSupplier<SignedRelease> maker) throws IOException {
        var lacking = new ArrayList<Publishing>();
        for (var target : targets) {
            target.requireGate(image, channel, evidence);
            if (!target.target().has(name())) {
                lacking.add(target);
            } else if (!image.uki()
                    .sha256()
                    .equals(target.approve(name(), channel, evidence).files().get(name().file("efi")))) {
                throw target.neverChanges(name());
            }
        }
        var release = new Lazy<>(maker);
        for (var target : targets) {
            if (lacking.contains(target)) {
                target.publish(release.get(), channel, evidence);
            } else {
                target.promote(name(), channel, evidence);
            }
        }
    }

    public ReleaseName name() {
        return ReleaseName.of(image.manifest());
    }
}
