package onebit.os.agent.serving;

import java.io.IOException;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Machine;

/** The box's API key: the stored one, and the one in force, which the gateway reads for each request. */
public final class ApiKeys {
    private final Machine machine;

    public ApiKeys(Machine machine) {
        this.machine = machine;
    }

    /** Stores an owner's key, which the screen never shows. It is in force when this returns. */
    public synchronized void set(String key) throws IOException {
        // Written first, so that a full disk changes nothing.
        var next = machine.state("settings/.next-api-key");
        Durable.write(next, key + "\n", Durable.PRIVATE);
        Durable.delete(machine.state("settings/api-key-is-ours"));
        Durable.rename(next, machine.state("settings/api-key"));
        Durable.write(machine.run("api-key"), key + "\n", Durable.PRIVATE);
    }
}
