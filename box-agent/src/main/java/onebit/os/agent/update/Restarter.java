package onebit.os.agent.update;

import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import onebit.os.agent.boot.BootEntry;
import onebit.os.agent.calls.Context;
import onebit.os.agent.loading.GpuLock;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.api.UpdateRequest.Result;
import onebit.os.api.UpdateRequest.State;

/** Restarts the box into the version that waits: on request, or in its window when that disturbs nobody. */
final class Restarter {
    /** How long the box must be idle first. A gate run or a split model is many jobs or uploads with short gaps. */
    static final Duration QUIET = Duration.ofMinutes(1);

    private static final String PROXY = "1bit-proxy.service";

    private final Machine machine;
    private final IdleSlot slot;
    private final Updater updater;
    private final StoredSettings settings;
    private final Engines engines;
    private final BooleanSupplier agentHasWork;

    private volatile boolean restarting;
    private volatile Duration quietFrom = Duration.ZERO;

    Restarter(IdleSlot slot, Updater updater, StoredSettings settings, Engines engines, BooleanSupplier agentHasWork) {
        this.machine = slot.machine();
        this.slot = slot;
        this.updater = updater;
        this.settings = settings;
        this.engines = engines;
        this.agentHasWork = agentHasWork;
    }

    /** Delays the restart, since an operator who has just run a command may run another. */
    void sawWork() {
        quietFrom = machine.time().uptime().plus(QUIET);
    }

    /** Whether the box has restarted for the waiting version, and the boot loader has not counted a try. */
    boolean wasInVain() throws IOException {
        return !restarting && slot.state().restartWasInVain();
    }

    /** A quick check that avoids reading the ESP, which would then stay mounted. */
    private boolean mayBeDue() throws IOException {
        return !restarting && !machine.isOnTrial() && slot.state().pending().isPresent();
    }

    void restartIfDue() throws IOException {
        if (mayBeDue() && disturbsNobody() && slot.waiting().isPresent() && !wasInVain()) {
            restart(true, _ -> {});
        }
    }

    Result restart(boolean byWindow, Context context) throws IOException {
        updater.dropIfHeld();
        var channel = updater.readChannelAtOnce();
        try (var _ = slot.state().lock()) {
            if (channel.isPresent()) {
                updater.dropUnlessOn(channel.orElseThrow(), context);
            }
            var entry = slot.waiting().orElse(null);
            if (entry == null) {
                return new Result(State.UNCHANGED, "", "No version waits for a restart.");
            }
            slot.state().devices().loader().forgetDefaultEntry();
            UpdateNotes.unlessDiskIsFull(slot.state()::recordWhatWorks);
            // Check again, since work may have arrived during the steps above.
            if (byWindow && !disturbsNobody()) {
                return new Result(State.UNCHANGED, entry.version(), "The box is busy.");
            }
            var text = "Restarting into version %s.".formatted(entry.version());
            Journal.info(text);
            context.step(text);
            reboot(entry, byWindow);
            return new Result(State.WAITING, entry.version(), text);
        }
    }

    private void reboot(BootEntry entry, boolean byWindow) throws IOException {
        machine.systemd().reboot();
        restarting = true;
        UpdateNotes.unlessDiskIsFull(() -> slot.state().recordRestart(entry));
        if (byWindow) {
            // Stop the proxy, so that no request begins just before the box goes down.
            machine.systemd().stop(PROXY);
        }
    }

    private boolean disturbsNobody() throws IOException {
        var window = RebootWindow.parse(settings.rebootWindow(), settings.timeZone());
        var now = machine.time().now();
        if (!window.contains(now) && !window.contains(now.plus(QUIET))) {
            return false;
        }
        if (agentHasWork.getAsBoolean() || settings.awaitsConfirmation() || new GpuLock(machine).isHeld()) {
            sawWork();
        }
        return window.contains(now) && machine.time().uptime().compareTo(quietFrom) >= 0 && !engines.isBusy();
    }
}
