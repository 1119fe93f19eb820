package onebit.os.agent.update;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import onebit.os.agent.boot.BootEntry;
import onebit.os.agent.boot.UpdateState;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.api.Message;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.base.IoErrors;
import org.apache.commons.io.function.IOSupplier;

/** The agent's part that gets a new version into the idle slot, and restarts into it. docs/updates.md has the rules. */
public final class Updates {
    /** Short enough for a window of one minute, and for a gap between two requests. */
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(2);

    private final Machine machine;
    private final IdleSlot slot;
    private final Staging staging;
    private final StoredSettings settings;
    private final Schedule schedule;
    private final Updater updater;
    private final Restarter restarter;

    /** {@code agentHasWork} says whether any other part of the agent has work that a restart would cut. */
    public Updates(
            UpdateState state,
            PartitionTables tables,
            Sysupdate sysupdate,
            Engines engines,
            BooleanSupplier agentHasWork) {
        machine = state.machine();
        slot = new IdleSlot(machine, state, tables, sysupdate);
        staging = new Staging(machine);
        settings = new StoredSettings(machine);
        schedule = new Schedule(machine, settings);
        updater = new Updater(slot, staging, settings, schedule);
        restarter = new Restarter(slot, updater, settings, engines, agentHasWork);
    }

    public void addTo(Routes routes) {
        routes.on(UpdateRequest.Status.class, (_, _) -> status())
                .on(UpdateRequest.Check.class, (_, context) -> updater.check(context))
                .on(
                        UpdateRequest.FromChannel.class,
                        (request, job) -> asWork(() -> updater.fromChannel(request.byTimer(), job)))
                .on(
                        UpdateRequest.FromStaging.class,
                        (request, job) -> asWork(() -> updater.fromStaging(request.version(), job)))
                .on(UpdateRequest.Put.class, (request, context) -> {
                    Keyring.of(machine);
                    staging.receive(request, context);
                    return new Message("Stored %s.".formatted(request.name()));
                })
                .on(UpdateRequest.Restart.class, (_, context) -> restarter.restart(false, context))
                .on(UpdateRequest.Notes.class, (_, _) -> notes())
                .on(UpdateRequest.Cancel.class, (_, _) -> updater.cancel());
    }

    /** Runs work during which no slot or boot entry changes. */
    public <T> T whileUnchanged(IOSupplier<T> work) throws IOException {
        try (var _ = slot.state().lock()) {
            return work.get();
        }
    }

    public void recover() throws IOException {
        staging.removeBrokenUploads();
    }

    public UpdateStatus status() {
        var problems = new ArrayList<String>();
        var notes = new UpdateNotes(machine);
        var source = !orElse(() -> Keyring.isIn(machine), false, problems)
                ? UpdateStatus.Source.OFF
                : machine.image().updateUrl().isPresent() ? UpdateStatus.Source.CHANNEL : UpdateStatus.Source.PUSH;
        // Read this first, so that a trial which ends during this call shows as still running.
        boolean onTrial = machine.isOnTrial();
        // This is the running version where the loader has started it without counting the try.
        var pending = orElse(slot.state()::waiting, Optional.<BootEntry>empty(), problems)
                .map(BootEntry::version)
                .filter(_ -> !onTrial);
        if (pending.isPresent() && orElse(restarter::wasInVain, false, problems)) {
            problems.add(
                    "the boot loader has not counted a try of version %s; see `bootctl list`, and whether the firmware can write to the ESP"
                            .formatted(pending.orElseThrow()));
        }
        orElse(notes::problem, Optional.empty(), problems)
                .ifPresent(problem -> problems.add("the last update failed: " + problem));
        return new UpdateStatus(
                source,
                orElse(settings::channel, "", problems),
                orElse(notes::channelRead, Optional.empty(), problems),
                machine.image().version(),
                orElse(
                        () -> DurableFiles.read(machine.path("/proc/sys/kernel/random/boot_id"))
                                .orElse("")
                                .strip(),
                        "",
                        problems),
                pending,
                onTrial,
                orElse(this::refused, List.of(), problems),
                orElse(this::postponed, Optional.empty(), problems),
                problems,
                orElse(schedule::inWords, Optional.empty(), problems),
                pending.flatMap(version ->
                        orElse(() -> new ReleaseNotes(machine).summaryOf(version), Optional.empty(), problems)));
    }

    /** Polls for a moment to restart, as long as the agent runs. The half-hourly timer could miss the reboot window. */
    public Void watch() throws IOException {
        var lastProblem = "";
        while (true) {
            machine.time().sleep(BETWEEN_LOOKS);
            try {
                restartIfDue();
            } catch (IOException | RuntimeException e) {
                var problem = "The box cannot restart into its new version: " + e.getMessage();
                if (!problem.equals(lastProblem)) {
                    Journal.error(problem);
                }
                lastProblem = problem;
            }
        }
    }

    public void restartIfDue() throws IOException {
        updater.dropIfHeld();
        restarter.restartIfDue();
    }

    private Message notes() throws IOException {
        var waiting = slot.waiting().orElse(null);
        return new Message(
                waiting == null
                        ? ""
                        : new ReleaseNotes(machine).of(waiting.version()).orElse(""));
    }

    private List<UpdateStatus.Refused> refused() throws IOException {
        return slot.state().refusals().entrySet().stream()
                .map(refusal -> new UpdateStatus.Refused(refusal.getKey(), refusal.getValue()))
                .toList();
    }

    private Optional<UpdateStatus.Refused> postponed() throws IOException {
        return slot.state().postponed().map(last -> new UpdateStatus.Refused(last.version(), last.reason()));
    }

    private UpdateRequest.Result asWork(IOSupplier<UpdateRequest.Result> job) throws IOException {
        try {
            return job.get();
        } finally {
            restarter.sawWork();
        }
    }

    private static <T> T orElse(IOSupplier<T> reader, T fallback, List<String> problems) {
        try {
            return reader.get();
        } catch (IOException e) {
            problems.add("the state of updates cannot be read: "
                    + IoErrors.asFailure(e).problem());
            return fallback;
        }
    }
}
