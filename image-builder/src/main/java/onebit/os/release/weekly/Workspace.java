package onebit.os.release.weekly;

import java.nio.file.Path;
import java.util.List;
import onebit.os.image.ImageBuilder;

/** The job's own files. A dry run has a workspace apart, so it cannot disturb a release that waits to be finished. */
public record Workspace(Path folder) {
    public static Workspace of(Settings settings, boolean dryRun) {
        return new Workspace(settings.state().resolve(dryRun ? "dry-run" : "run"));
    }

    /** Records the tested releases, from just before the first is published until the bump is pushed. */
    record Pending(String version, List<String> images) {}

    Path checkout() {
        return folder.resolve("clone");
    }

    /** Emptied by each run, so that nothing left over is ever tested or published. */
    Path work() {
        return folder.resolve("work");
    }

    Path pending() {
        return work().resolve("pending.json");
    }

    Path version() {
        return work().resolve("version");
    }

    Path definition(Settings.Image image) {
        return checkout().resolve(image.definition());
    }

    Path of(Settings.Image image, String name) {
        return work().resolve(image.id()).resolve(name);
    }

    Path built(Settings.Image image) {
        return of(image, "out").resolve(ImageBuilder.IMAGE_NAME);
    }

    Path successor(Settings.Image image) {
        return of(image, "successor").resolve(ImageBuilder.IMAGE_NAME);
    }

    /** This file exists only if the newest release has the same inputs. It holds that release's version. */
    Path unchanged(Settings.Image image) {
        return of(image, "unchanged");
    }

    /** The stable release's disk image. It exists only if the image has a stable release. */
    Path stable(Settings.Image image) {
        return of(image, "stable.raw");
    }

    Path release(Settings.Image image) {
        return of(image, "release");
    }
}
