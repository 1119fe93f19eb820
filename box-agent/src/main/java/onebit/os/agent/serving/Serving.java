package onebit.os.agent.serving;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.loading.ModelFlag;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.api.ServingStatus;
import onebit.os.api.Wire;
import onebit.os.base.IoErrors;

/** Says whether a client would be answered, and if not, which part of the request's path is to blame. */
public final class Serving {
    static final String GATEWAY = "1bit-serve.service";
    private static final String PROXY = "the proxy on port " + Wire.API_PORT;

    private final Machine machine;
    private final Engines engines;
    private final Proxy proxy;

    public Serving(Machine machine, Engines engines, Proxy proxy) {
        this.machine = machine;
        this.engines = engines;
        this.proxy = proxy;
    }

    public ServingStatus status() {
        var problems = new ArrayList<String>();
        var model = DefaultModel.PROBE;
        var scheme = "http";
        int health = engines.health();
        var engineState = "running";
        try {
            model = DefaultModel.inUse(machine.root());
            scheme = proxy.scheme();
            KeyInForce.problem(machine.root()).ifPresent(problems::add);
            // Ask systemd only if the health check fails.
            if (health != 200) {
                engineState = engineState(model, problems);
                gatewayProblem().ifPresent(problems::add);
            } else if (ModelFlag.UNLOADED.isOn(machine.root(), model)) {
                engineState = "unloaded";
            }
            if (health == 0) {
                proxyProblem().ifPresent(problems::add);
            }
        } catch (IOException e) {
            problems.add(
                    "cannot read the API's status: " + IoErrors.asFailure(e).problem());
        }
        return new ServingStatus(model, health, engineState, scheme, problems);
    }

    private String engineState(String model, List<String> problems) throws IOException {
        return switch (engines.state(model)) {
            case LOADING, READY -> "running";
            case STOPPED -> "dead";
            case FAILED -> {
                problems.add("the engine's last words: "
                        + engines.lastLines(model).lines().reduce("", (_, line) -> line));
                yield "failed";
            }
        };
    }

    private Optional<String> gatewayProblem() throws IOException {
        return UnitEngines.hasFailed(machine.systemd().state(GATEWAY))
                ? Optional.of("the gateway cannot start: "
                        + String.join("", machine.systemd().lastLines(GATEWAY, 1)))
                : Optional.empty();
    }

    private Optional<String> proxyProblem() throws IOException {
        if (machine.systemd().state(Proxy.UNIT).active().equals("inactive")) {
            return Optional.of(PROXY + " is not running");
        }
        // A gateway or an engine that hangs keeps a sound proxy from answering too.
        if (proxy.hasStarted()) {
            return Optional.of("the API does not answer in time");
        }
        return Optional.of(
                proxy.complaint().map(line -> PROXY + " cannot start: " + line).orElse(PROXY + " has not started"));
    }
}
