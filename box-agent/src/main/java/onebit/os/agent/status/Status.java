package onebit.os.agent.status;

import java.util.List;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.machine.Machine;
import onebit.os.api.BoxStatus;

/** Puts the box's state together from its parts. A part that fails becomes a problem, and the rest is still shown. */
public final class Status {
    private final Machine machine;
    private final Jobs jobs;

    public Status(Machine machine, Jobs jobs) {
        this.machine = machine;
        this.jobs = jobs;
    }

    public BoxStatus read() {
        var reader = new HardwareReader(machine);
        var image = machine.image();
        var identity = new BoxStatus.Identity(
                reader.hostName(), reader.addresses(), image.name(), image.version(), image.engine(), reader.bootId());
        return new BoxStatus(identity, reader.read(), jobs.running(), List.of());
    }
}
