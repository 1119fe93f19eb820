package onebit.os.agent.serving;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.base.Failed;

/** nginx, the reverse proxy in front of the gateway, which handles TLS and serves the page. */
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
        var state = machine.systemd().state(UNIT);
        // nginx reads the files when it starts. Early in a boot it waits for the caller, so waiting would deadlock.
        if (state.active().equals("inactive")) {
            return;
        }
        try {
            if (!state.isRunning()) {
                machine.systemd().restart(UNIT);
            }
            machine.systemd().reload(UNIT);
        } catch (IOException e) {
            throw new Failed(
                    "the proxy refuses the TLS settings: " + complaint().orElse(String.valueOf(e.getMessage())),
                    "check the certificate chain and its key",
                    e);
        }
    }

    String scheme() throws IOException {
        return DurableFiles.read(machine.path("/run/1bit-proxy/listen.conf"))
                        .orElse("")
                        .contains(" ssl;")
                ? "https"
                : "http";
    }

    /** nginx writes this file once it has accepted its settings, and systemd removes it when nginx ends. */
    boolean hasStarted() {
        return Files.exists(machine.path("/run/1bit-proxy/nginx.pid"));
    }

    /** The last thing that kept nginx from starting. */
    Optional<String> complaint() throws IOException {
        return machine.systemd().lastLines(UNIT, 5).reversed().stream()
                .filter(line -> line.contains("[emerg]"))
                .map(line -> line.replaceFirst(".*\\[emerg] (\\d+#\\d+: )?", ""))
                .findFirst();
    }
}
