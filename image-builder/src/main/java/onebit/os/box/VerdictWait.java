package onebit.os.box;

import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.StringUtils;

/** Follows a box through its restart and its new version's trial, which may take two boots and end in the old version. */
record VerdictWait(String host, IOSupplier<UpdateStatus> box, InstantSource clock, IOConsumer<Duration> sleeper) {
    /** The timeout. It covers both trial boots, of up to 50 minutes each, and the boots around them. */
    static final Duration PATIENCE = Duration.ofMinutes(115);

    /** The time allowed for a box to shut down, and for the old version to record why it was rolled back. */
    static final Duration SETTLING = Duration.ofMinutes(3);

    private static final Duration BETWEEN_QUESTIONS = Duration.ofSeconds(2);

    /** Returns when the version is good. {@code bootBefore} is the id of the boot that installed it. */
    void await(String version, String bootBefore) throws IOException {
        var start = clock.instant();
        var since = start;
        var phase = "";
        var silence = "";
        while (clock.instant().isBefore(start.plus(PATIENCE))) {
            sleeper.accept(BETWEEN_QUESTIONS);
            UpdateStatus status = null;
            try {
                status = box.get();
            } catch (Failure e) {
                // A box on its way down or up fails in many ways. So does a bad version, until it is rolled back.
                silence = e.problem();
            }
            var now = status == null ? "waiting for it to answer" : phaseOf(status, bootBefore);
            if (!now.equals(phase)) {
                Progress.step(host + ": " + now);
                phase = now;
                since = clock.instant();
            }
            if (status != null) {
                silence = "";
                if (!status.onTrial()
                        && isGood(version, status, bootBefore, clock.instant().isAfter(since.plus(SETTLING)))) {
                    return;
                }
            }
        }
        throw new TryLater(
                "version %s has no verdict after %d minutes: %s"
                        .formatted(version, PATIENCE.toMinutes(), StringUtils.defaultIfEmpty(silence, phase)),
                "look at the box's screen; if its address has changed, `1bit-os box HOST status` there gives the verdict");
    }

    private static String phaseOf(UpdateStatus status, String bootBefore) {
        if (status.boot().equals(bootBefore)) {
            return "waiting for it to go down";
        }
        return (status.onTrial() ? "version %s is on trial" : "it runs version %s").formatted(status.running());
    }

    /** Returns false while the outcome is open, and throws once the version is known not to be good. */
    private boolean isGood(String version, UpdateStatus status, String bootBefore, boolean settled) {
        var seeLogs = "`1bit-os box %s logs -b -1` shows the boot before".formatted(host);
        boolean restarted = !status.boot().equals(bootBefore);
        if (restarted && status.running().equals(version) && status.pending().isEmpty()) {
            return true;
        }
        for (var refused : status.refused()) {
            if (refused.version().equals(version)) {
                throw new Failed(
                        refused.inWords(), "the box runs version %s again; %s".formatted(status.running(), seeLogs));
            }
        }
        if (restarted
                && status.postponed()
                        .filter(one -> one.version().equals(version))
                        .isPresent()) {
            throw new TryLater(
                    "version %s could not be judged: %s"
                            .formatted(version, status.postponed().orElseThrow().reason()),
                    "the box runs version %s again, and will try once more".formatted(status.running()));
        }
        if (settled) {
            throw new Failed(
                    (restarted
                                            ? "the box has restarted, and version %s has had no trial"
                                            : "the box has not restarted into version %s")
                                    .formatted(version)
                            + Text.quote(status.problems()),
                    seeLogs);
        }
        return false;
    }
}
