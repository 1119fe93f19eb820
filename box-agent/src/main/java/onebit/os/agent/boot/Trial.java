package onebit.os.agent.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import onebit.os.agent.calls.JobFiles;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.api.BootRequest;
import onebit.os.api.Message;
import onebit.os.base.IoErrors;
import onebit.os.channel.Versions;
import org.apache.commons.io.function.IORunnable;

/**
 * Gives a new version its verdict after the restart, and rolls it back if it fails. Renaming the boot entry is the
 * commit point, and the files on the data partition are derived from it, so neither a power cut nor a full disk can
 * make the two disagree.
 */
public final class Trial {
    /** The previous version had a working network before each attempt, so after this many the image is to blame. */
    private static final int MOST_POSTPONEMENTS = 2;

    /** Marks a rollback in progress. The rollback script creates this file too, and the verdict script reads it. */
    private static final String GOING_BACK = "going-back";

    private final Machine machine;
    private final UpdateState state;
    private final BootLoader loader;
    private final TrialChecks checks;
    private final String running;

    public Trial(UpdateState state, TrialChecks checks) {
        this.machine = state.machine();
        this.state = state;
        this.loader = state.devices().loader();
        this.checks = checks;
        this.running = machine.image().version();
    }

    public void addTo(Routes routes) {
        routes.on(BootRequest.Verdict.class, (_, _) -> new Message(verdict()));
        routes.on(BootRequest.RollBack.class, (_, _) -> {
            var said = loader.rollBack();
            machine.systemd().reboot();
            return new Message(said);
        });
    }

    /** For `status`. */
    public List<String> problems() {
        var problems = new ArrayList<String>();
        try {
            // The initrd writes this file when it finds a version's root damaged.
            DurableFiles.read(machine.run("damaged"))
                    .map(String::strip)
                    .filter(version -> !version.equals(running))
                    .ifPresent(version -> problems.add(
                            "the root of version %s is damaged, so the box went back to %s; an update writes that slot again"
                                    .formatted(version, running)));
            var postponed = state.postponed().filter(it -> Versions.ORDER.compare(it.version(), running) > 0);
            if (postponed.isPresent()
                    && state.refusal(postponed.get().version()).isEmpty()) {
                problems.add("version %s did not pass its trial, and the next update tries it again: %s"
                        .formatted(postponed.get().version(), postponed.get().reason()));
            }
        } catch (IOException e) {
            problems.add("cannot read how the last trial ended: "
                    + IoErrors.asFailure(e).problem());
        }
        return problems;
    }

    private synchronized String verdict() throws IOException {
        if (!machine.isOnTrial()) {
            try (var _ = state.lock()) {
                return recordLastTrial();
            }
        }
        // Without the lock, so that a rollback need not wait for a model to load.
        var finding = checks.run(state.expectations());
        try (var _ = state.lock()) {
            // A shutdown stops the services while the checks run, so their result means nothing.
            if (state.devices().healthChecks().isShuttingDown()) {
                return "The box is shutting down, so version %s gets no verdict.".formatted(running);
            }
            if (Files.exists(machine.run(GOING_BACK))) {
                machine.systemd().reboot();
                return "The box is going back to the version before.";
            }
            state.entries().deleteEmptyOnes();
            return finding.isPresent() ? fail(finding.get()) : pass();
        }
    }

    private String pass() throws IOException {
        try {
            loader.markGood();
        } catch (IOException e) {
            return fail(new TrialFailure("it could not be marked good: " + TrialChecks.lastLine(e), true));
        }
        finishGoodVersion();
        // The initrd's trial timer waits for a line on this FIFO. With no reader, a write-only open would block.
        try (var deadline = FileChannel.open(machine.run("trial"), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            deadline.write(UTF_8.encode("good\n"));
        }
        Files.delete(machine.run("trial"));
        return "Version %s is good.".formatted(running);
    }

    private void finishGoodVersion() throws IOException {
        state.allow(running);
        attempt("update the boot loader", loader::update);
        state.clearPending();
    }

    private String fail(TrialFailure found) throws IOException {
        var finding = machine.freeSpace() > 0
                ? found
                : new TrialFailure(found.reason() + ", and the data partition is full", false);
        var said = "Version %s has failed its trial: %s".formatted(running, finding.reason());
        Journal.error(said);
        attempt("note the reason", () -> state.noteGivingUp(finding.reason()));
        if (finding.inImage()) {
            refuse(finding.reason());
        } else if (!state.entries().isWaiting(running)) {
            postpone(finding.reason());
        }
        attempt("delete the tokens of downloads", new JobFiles(machine)::dropThoseWithSecrets);
        Files.write(machine.run(GOING_BACK), new byte[0]);
        machine.systemd().reboot();
        return said;
    }

    // If the entry cannot be marked, the restart still uses up a try.
    private void refuse(String reason) {
        attempt("mark the version as bad", () -> {
            loader.markBad();
            state.refuse(running, reason);
        });
    }

    private void postpone(String reason) throws IOException {
        int before = state.postponed()
                .filter(earlier -> earlier.version().equals(running))
                .map(Postponement::times)
                .orElse(0);
        if (before >= MOST_POSTPONEMENTS) {
            refuse("%s, in each of %d updates".formatted(reason, before + 1));
        } else {
            attempt("note the reason", () -> state.postpone(new Postponement(running, before + 1, reason)));
            // If this version stayed pending with no tries left, the previous version would refuse it.
            state.clearPending();
        }
    }

    private String recordLastTrial() throws IOException {
        var version = state.pending().orElse("");
        if (state.entries().isWaiting(version)) {
            return "Version %s waits for its trial.".formatted(version);
        }
        if (version.equals(running) && state.entries().isGood(running)) {
            finishGoodVersion();
            return "Version %s is good.".formatted(running);
        }
        var reason = state.refusal(version);
        if (reason.isEmpty()) {
            state.clearPending();
            return "No version waits for a trial.";
        }
        // On a full disk the version stays pending, which still counts as refused, and a later boot stores that.
        attempt("store the refusal", () -> {
            state.refuse(version, reason.get());
            state.clearPending();
        });
        return "Version %s was rolled back: %s".formatted(version, reason.get());
    }

    private static void attempt(String what, IORunnable step) {
        try {
            step.run();
        } catch (IOException e) {
            Journal.error("Cannot %s: %s".formatted(what, IoErrors.asFailure(e).problem()));
        }
    }
}
