package onebit.os.agent.serving;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Systemd;
import org.apache.commons.lang3.StringUtils;

/** The real engines, each a unit of systemd. */
public final class UnitEngines implements Engines {
    /** The gateway keeps this file for as long as any request is under way. */
    public static final String BUSY = "run/1bit-gateway/busy";

    /** How long a load may go without reading from the disk. Compiling GPU code takes minutes. */
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    private static final int LAST_LINES = 8;

    private final Machine machine;

    public UnitEngines(Machine machine) {
        this.machine = machine;
    }

    @Override
    public void load(String model, Optional<List<String>> options) throws IOException {
        if (options.isPresent()) {
            var lines = options.orElseThrow().stream().map(option -> option + "\n");
            Durable.write(optionsOf(model), lines.collect(joining()), Durable.PUBLIC);
        } else {
            Durable.delete(optionsOf(model));
        }
        try {
            machine.systemd().restart(unit(model));
            awaitLoaded(model);
        } catch (IOException e) {
            unload(model);
            throw e instanceof NotLoaded ? e : new NotLoaded(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void awaitLoaded(String model) throws IOException {
        var first = machine.systemd().state(unit(model));
        if (first.active().equals("inactive")) {
            // The boot's job may still be waiting for the GPU. This joins it.
            machine.systemd().start(unit(model));
            first = machine.systemd().state(unit(model));
        }
        long read = 0;
        var lastProgress = machine.time().uptime();
        for (var state = first; ; state = machine.systemd().state(unit(model))) {
            // systemd starts an engine again that has ended, which must not pass for a slow load.
            if (!isAlive(state) || !state.invocation().equals(first.invocation())) {
                throw new NotLoaded(lastLines(model));
            }
            if (machine.time().await(Duration.ofSeconds(1), () -> answers(model))) {
                return;
            }
            long readNow = bytesRead(model);
            if (readNow != read) {
                read = readNow;
                lastProgress = machine.time().uptime();
            } else if (machine.time().uptime().minus(lastProgress).compareTo(PATIENCE) > 0) {
                throw new NotLoaded("%s\nThe engine has neither read nor answered for %d minutes."
                        .formatted(lastLines(model), PATIENCE.toMinutes())
                        .strip());
            }
        }
    }

    @Override
    public void unload(String model) throws IOException {
        machine.systemd().stop(unit(model));
        Durable.delete(optionsOf(model));
    }

    @Override
    public State state(String model) throws IOException {
        var state = machine.systemd().state(unit(model));
        if (isAlive(state)) {
            return answers(model) ? State.READY : State.LOADING;
        }
        return hasFailed(state) ? State.FAILED : State.STOPPED;
    }

    @Override
    public String lastLines(String model) throws IOException {
        var lines = machine.systemd().lastLines(unit(model), LAST_LINES);
        // Each run begins with this line. One that has only just begun has nothing to tell.
        var start = "Serving " + model + " on ";
        int from = IntStream.range(0, lines.size() - 1)
                .filter(index -> lines.get(index).startsWith(start))
                .max()
                .orElse(0);
        return String.join("\n", lines.subList(from, lines.size()));
    }

    @Override
    public boolean isBusy() {
        return Files.exists(machine.root().resolve(BUSY));
    }

    @Override
    public int health() {
        return LocalHttp.health(LocalHttp.PROXY);
    }

    static boolean hasFailed(Systemd.UnitState state) {
        return state.active().equals("failed") || state.sub().startsWith("auto-restart");
    }

    private static boolean isAlive(Systemd.UnitState state) {
        return state.isRunning() || state.sub().startsWith("start");
    }

    private boolean answers(String model) throws IOException {
        return EngineAddress.of(machine.root(), model).map(LocalHttp::health).orElse(0) == 200;
    }

    /** By all of the unit's processes. The kernel counts the pages of a mapped file too. */
    private long bytesRead(String model) {
        try {
            long sum = 0;
            for (var pid :
                    Files.readAllLines(machine.path("/sys/fs/cgroup/system.slice/" + unit(model) + "/cgroup.procs"))) {
                for (var line : Files.readAllLines(machine.path("/proc/" + pid + "/io"))) {
                    if (line.startsWith("read_bytes: ")) {
                        sum += Long.parseLong(StringUtils.substringAfter(line, ' '));
                    }
                }
            }
            return sum;
        } catch (IOException _) {
            // A process has just ended.
            return 0;
        }
    }

    private Path optionsOf(String model) {
        return machine.run("engine-options").resolve(model);
    }

    private static String unit(String model) {
        return "1bit-serve@" + model + ".service";
    }
}
