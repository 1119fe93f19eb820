package onebit.os.agent.app;

import onebit.os.agent.machine.Machine;

/** The parts of the machine that only some of the agent needs, each behind a narrow interface. */
public record Devices() {
    static Devices real(Machine machine) {
        return new Devices();
    }
}
