package onebit.os.agent.serving;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;

/** The real engines, each a unit of systemd. */
public final class UnitEngines implements Engines {
    private final Machine machine;

    public UnitEngines(Machine machine) {
        this.machine = machine;
    }

    @Override
    public void load(String model, Optional<List<String>> options) throws IOException {
        machine.systemd().restart(unit(model));
    }

    @Override
    public void awaitLoaded(String model) {}

    @Override
    public void unload(String model) throws IOException {
        machine.systemd().stop(unit(model));
    }

    @Override
    public State state(String model) throws IOException {
        return machine.systemd().state(unit(model)).isRunning() ? State.READY : State.STOPPED;
    }

    @Override
    public boolean isBusy() {
        return false;
    }

    private static String unit(String model) {
        return "1bit-serve@" + model + ".service";
    }
}
