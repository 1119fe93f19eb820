package onebit.os.agent.serving;

import java.io.IOException;
import onebit.os.agent.machine.Machine;

/** nginx, which stands before the gateway for TLS and the page. */
public final class Proxy {
    public static final String UNIT = "1bit-proxy.service";

    private final Machine machine;

    public Proxy(Machine machine) {
        this.machine = machine;
    }

    /**
     * Puts settings/tls-certificate and tls-key in force, or plain HTTP if they are not there. Running answers finish.
     * If nginx refuses them, this throws and the earlier ones stay in force.
     */
    public synchronized void applyTls() throws IOException {
        machine.systemd().reload(UNIT);
    }
}
