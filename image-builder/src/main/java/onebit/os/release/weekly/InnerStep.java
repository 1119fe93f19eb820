package onebit.os.release.weekly;

import java.io.IOException;
import java.util.Locale;
import java.util.function.Supplier;
import onebit.os.base.Cause;
import onebit.os.base.HttpFault;
import onebit.os.base.TryLater;
import onebit.os.keys.SigningKeys;
import onebit.os.store.Store;

/** The steps that exist only within the job. The guard starts each as `1bit-os weekly --step`. */
public enum InnerStep {
    CLONE,
    PREFLIGHT,
    COMPARE,
    SIGN,
    UPDATES,
    PUBLISH,
    PRUNE,
    PUSH;

    static final String UPDATE_LOG = "update-serial.log";

    public void run(Settings settings, Workspace workspace, String imageId, Store store) throws IOException {
        var keys = SigningKeys.ofUser();
        Supplier<ImageSteps> steps = () -> new ImageSteps(settings, workspace, settings.image(imageId), store, keys);
        try {
            switch (this) {
                case CLONE -> Clone.of(settings, workspace).refresh();
                case PREFLIGHT -> new Preflight(settings, workspace, store, keys).run();
                case COMPARE -> steps.get().compare();
                case SIGN -> steps.get().sign();
                case UPDATES -> steps.get().testUpdates(workspace.of(settings.image(imageId), UPDATE_LOG));
                case PUBLISH -> steps.get().publish();
                case PRUNE -> steps.get().prune();
                case PUSH -> Clone.of(settings, workspace).push();
            }
        } catch (HttpFault.Unreachable e) {
            throw new TryLater("cannot reach a target: " + e.getMessage(), "try again later").causedBy(Cause.NETWORK);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
