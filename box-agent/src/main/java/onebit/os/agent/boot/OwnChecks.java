package onebit.os.agent.boot;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.base.HostCommand;
import onebit.os.profile.OwnCheck;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.StringUtils;

/** One run of the image's own checks, within their total time limit. */
final class OwnChecks {
    /** Checks are retried, since a service that is still starting should not cause a rollback. */
    private static final int TRIES = 3;

    private static final Duration BETWEEN_TRIES = Duration.ofSeconds(20);
    private static final int LONGEST_QUOTE = 200;

    private final Machine machine;
    private final HealthChecks healthChecks;
    private final Duration deadline;

    OwnChecks(Machine machine, HealthChecks healthChecks) {
        this.machine = machine;
        this.healthChecks = healthChecks;
        deadline = machine.time().uptime().plus(OwnCheck.TOTAL_TIME_LIMIT);
    }

    /** The names of those that pass now. */
    List<String> passing() throws IOException {
        var names = new ArrayList<String>();
        for (var check : all()) {
            if (hasTime() && run(check).status() == 0) {
                names.add(check.name());
            }
        }
        return names;
    }

    /** Only a check that passed before the restart can fail the trial. The others run last, and are only logged. */
    Optional<TrialFailure> judge(List<String> passedBefore) throws IOException {
        var outsideImage = Optional.<TrialFailure>empty();
        var checks = all();
        for (var check : checks) {
            var finding = passedBefore.contains(check.name()) ? judge(check) : Optional.<TrialFailure>empty();
            if (finding.filter(TrialFailure::inImage).isPresent()) {
                return finding;
            }
            outsideImage = outsideImage.or(() -> finding);
        }
        for (var check : checks) {
            if (!passedBefore.contains(check.name()) && hasTime()) {
                var _ = run(check);
            }
        }
        return outsideImage;
    }

    private Optional<TrialFailure> judge(OwnCheck check) throws IOException {
        if (!hasTime()) {
            return Optional.of(new TrialFailure("no time was left for its check " + check.name(), false));
        }
        var result = run(check);
        for (int tries = 1; result.status() != 0 && tries < TRIES; tries++) {
            machine.time().sleep(ObjectUtils.min(BETWEEN_TRIES, timeLeft()));
            result = hasTime() ? run(check) : result;
        }
        return result.status() == 0
                ? Optional.empty()
                : Optional.of(new TrialFailure(
                        "its " + failure(check, result), !check.needs().contains(OwnCheck.Need.NETWORK)));
    }

    private HostCommand.Result run(OwnCheck check) throws IOException {
        var result = healthChecks.run(check, ObjectUtils.min(OwnCheck.TIME_LIMIT, timeLeft()));
        if (result.status() != 0) {
            Journal.error("The " + failure(check, result));
        }
        return result;
    }

    private static String failure(OwnCheck check, HostCommand.Result result) {
        var lastLine = result.output().strip().lines().reduce("", (_, last) -> last);
        return "check %s failed with status %d".formatted(check.name(), result.status())
                + (lastLine.isEmpty()
                        ? ""
                        : ": " + StringUtils.abbreviate(lastLine.replaceAll("\\p{Cntrl}", " "), LONGEST_QUOTE));
    }

    private List<OwnCheck> all() throws IOException {
        var checks = new ArrayList<OwnCheck>();
        for (var file : DurableFiles.list(machine.path(OwnCheck.FOLDER))) {
            if (Files.isRegularFile(file) && Files.isExecutable(file)) {
                try (var in = Files.newInputStream(file)) {
                    checks.add(OwnCheck.of(file.toString(), in.readNBytes(OwnCheck.HEADER_BYTES)));
                }
            }
        }
        return checks;
    }

    // For timeout(1), a limit of 0 seconds means none.
    private boolean hasTime() {
        return timeLeft().toSeconds() > 0;
    }

    private Duration timeLeft() {
        return ObjectUtils.max(Duration.ZERO, deadline.minus(machine.time().uptime()));
    }
}
