package onebit.os.agent.serving;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Systemd;
import onebit.os.agent.status.HardwareReader;
import onebit.os.model.ModelKind;

/** The real engines, each a unit of systemd. */
public final class UnitEngines implements Engines {
    /** The gateway keeps this file for as long as any request is under way. */
    public static final String BUSY = "run/1bit-gateway/busy";

    /** How long a load may go without reading from the disk. Compiling GPU code takes minutes. */
    private static final Duration PATIENCE = Duration.ofMinutes(15);

    private static final int LAST_LINES = 8;
    private static final int LOG_LINES = 500;

    /** A one-token request for any kind of model. Each route uses only the fields that it knows. */
    private static final String ONE_TOKEN = """
            {"prompt":"a","max_tokens":1,"input":"a","query":"a","documents":["a"]}""";

    private final Machine machine;

    public UnitEngines(Machine machine) {
        this.machine = machine;
    }

    @Override
    public void load(String model, Optional<List<String>> options) throws IOException {
        if (options.isPresent()) {
            var lines = options.orElseThrow().stream().map(option -> option + "\n");
            DurableFiles.write(optionsOf(model), lines.collect(joining()), DurableFiles.PUBLIC);
        } else {
            DurableFiles.delete(optionsOf(model));
        }
        try {
            // A start runs one program fewer than a restart. These units have no start limit to reset.
            if (EngineAddress.isStarted(machine.root(), model)) {
                machine.systemd().restart(unit(model));
            } else {
                machine.systemd().start(unit(model));
            }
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
            // The boot's start job may still be waiting for the GPU. Starting the unit again joins that job.
            machine.systemd().start(unit(model));
            first = machine.systemd().state(unit(model));
        }
        long read = 0;
        var begun = machine.time().uptime();
        var lastProgress = begun;
        for (var state = first; ; state = machine.systemd().state(unit(model))) {
            // systemd starts an engine again that has ended, which must not pass for a slow load.
            if (!isAlive(state) || !state.invocation().equals(first.invocation())) {
                throw new NotLoaded(lastLines(model));
            }
            if (answersWithinASecond(model, begun)) {
                return;
            }
            long readNow = processes(model).bytesRead();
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

    // Requests wait for this, so it polls often at first, then less often so as not to slow a long load.
    private boolean answersWithinASecond(String model, Duration begun) throws IOException {
        var deadline = machine.time().uptime().plusSeconds(1);
        while (!answers(model)) {
            var now = machine.time().uptime();
            if (now.compareTo(deadline) >= 0) {
                return false;
            }
            machine.time().sleep(Duration.ofMillis(Math.clamp(now.minus(begun).toMillis() / 100, 5, 40)));
        }
        return true;
    }

    @Override
    public void unload(String model) throws IOException {
        machine.systemd().stop(unit(model));
        DurableFiles.delete(optionsOf(model));
    }

    @Override
    public State state(String model) throws IOException {
        if (answers(model)) {
            return State.READY;
        }
        var state = machine.systemd().state(unit(model));
        if (isAlive(state)) {
            return State.LOADING;
        }
        return hasFailed(state) ? State.FAILED : State.STOPPED;
    }

    @Override
    public List<String> started() throws IOException {
        return DurableFiles.list(machine.path("/run/1bit-engines")).stream()
                .map(DurableFiles::nameOf)
                .toList();
    }

    @Override
    public Pulse pulse(String model) throws IOException {
        var processes = processes(model);
        boolean isStopped = processes.isAnyStopped();
        return new Pulse(
                !isStopped && healthOf(model) != 0,
                isStopped,
                processes.cpuTime(),
                processes.bytesRead(),
                new HardwareReader(machine).gpuIsBusy());
    }

    @Override
    public int tryRequest(String model, ModelKind kind) throws IOException {
        var route = switch (kind) {
            case CHAT -> "POST /v1/completions";
            case EMBEDDING -> "POST /v1/embeddings";
            case RERANKING -> "POST /v1/rerank";
        };
        return EngineAddress.of(machine.root(), model)
                .map(address -> LocalHttp.send(address, route, Optional.empty(), ONE_TOKEN, Duration.ofSeconds(30)))
                .orElse(LocalHttp.Answer.NONE)
                .status();
    }

    @Override
    public void kill(String model) throws IOException {
        machine.systemd().kill(unit(model));
    }

    @Override
    public String log(String model) throws IOException {
        return ofThisRun(model, LOG_LINES);
    }

    @Override
    public String lastLines(String model) throws IOException {
        return ofThisRun(model, LAST_LINES);
    }

    private String ofThisRun(String model, int count) throws IOException {
        var lines = machine.systemd().lastLines(unit(model), count);
        // Each run begins with this line. If it is the very last line, use the previous run's output.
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
        return healthOf(model) == 200;
    }

    private int healthOf(String model) throws IOException {
        return EngineAddress.of(machine.root(), model).map(LocalHttp::health).orElse(0);
    }

    private UnitProcesses processes(String model) {
        return new UnitProcesses(machine, unit(model));
    }

    private Path optionsOf(String model) {
        return machine.run("engine-options").resolve(model);
    }

    private static String unit(String model) {
        return "1bit-serve@" + model + ".service";
    }
}
