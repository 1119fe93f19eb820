package onebit.os.agent.boot;

import onebit.os.agent.machine.Flock;
import onebit.os.agent.machine.Machine;

/** What updates and the trial need of the machine, beside its files. */
public record BootDevices(BootLoader loader, UpdateLock lock, HealthChecks healthChecks) {
    public static BootDevices real(Machine machine) {
        return new BootDevices(
                new SystemdBoot(), new Flock(machine.run("update.lock"))::take, new RealHealthChecks(machine));
    }
}
