package onebit.os.agent.loading;

import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.regex.Pattern;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.Catalog;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelSetup;

/**
 * Kills an engine that hangs or has lost its GPU, which ends its clients' waits, and systemd then starts it again. It
 * goes by whether the engine does any work, and never by how long an answer takes.
 */
public final class Watchdog {
    static final Duration STOPPED_FOR = Duration.ofSeconds(5);

    /** Longer than Linux's 60 s timeout for one GPU job, during which an engine may wait with no sign of life. */
    static final Duration SILENT_FOR = Duration.ofSeconds(90);

    static final Duration STUCK_FOR = Duration.ofMinutes(3);
    static final Duration SHOWN_FOR = Duration.ofHours(1);

    /** CPU time above this counts as work. Answering /health between two checks takes less. */
    private static final Duration WORK = Duration.ofMillis(20);

    /** As ggml's Vulkan back end and Mesa word it. */
    private static final Pattern LOST_GPU = Pattern.compile("(?i)device[ _]?lost|context is lost");

    private final Machine machine;
    private final Engines engines;
    private final Map<String, Signs> signs = new HashMap<>();
    private final Map<String, Restart> restarts = new ConcurrentSkipListMap<>();

    /**
     * The uptimes at which an engine was last seen to be well, in each of three ways.
     *
     * @param ran it was not stopped by a signal
     * @param lived it worked, or answered /health
     * @param served it or the GPU worked, or no request was waiting for it
     */
    private record Signs(Engines.Pulse pulse, Duration ran, Duration lived, Duration served) {}

    private record Restart(String problem, Duration uptime) {}

    public Watchdog(Machine machine, Engines engines) {
        this.machine = machine;
        this.engines = engines;
    }

    /** Call it every few seconds, from one thread. */
    public void look() throws IOException {
        var started = engines.started();
        signs.keySet().retainAll(started);
        for (var model : started) {
            var fault = faultOf(model);
            if (fault.isPresent()) {
                signs.remove(model);
                restart(model, fault.get());
            }
        }
    }

    private Optional<String> faultOf(String model) throws IOException {
        var pulse = engines.pulse(model);
        var now = machine.time().uptime();
        var last = signs.getOrDefault(model, new Signs(pulse, now, now, now));
        // The counters reset when the engine restarts, so any change counts, even a decrease.
        boolean worked = pulse.cpuTime().minus(last.pulse().cpuTime()).abs().compareTo(WORK) > 0
                || pulse.bytesRead() != last.pulse().bytesRead();
        boolean serves = worked || pulse.gpuIsBusy() || !new Demand(machine.root()).isBusy(model);
        var seen = new Signs(
                pulse,
                pulse.isStopped() && last.pulse().isStopped() ? last.ran() : now,
                worked || pulse.answers() ? now : last.lived(),
                serves ? now : last.served());
        signs.put(model, seen);
        if (isOver(STOPPED_FOR, seen.ran()) || isOver(SILENT_FOR, seen.lived())) {
            return Optional.of("was frozen");
        }
        if (isOver(STUCK_FOR, seen.served())) {
            // An engine that has finished looks the same while its client reads slowly, so send a test request.
            if (engines.tryRequest(model, kindOf(model)) == 0) {
                return Optional.of("had stopped working on its requests");
            }
            signs.remove(model);
        }
        return Optional.empty();
    }

    /** For an engine that has answered with an error. */
    public void examine(String model) throws IOException {
        // The log alone is no proof, since the engine quotes bad requests in it.
        if (engines.started().contains(model)
                && LOST_GPU.matcher(engines.log(model)).find()
                && engines.tryRequest(model, kindOf(model)) == 500) {
            restart(model, "had lost the GPU");
        }
    }

    public List<String> problems() {
        return restarts.values().stream()
                .filter(restart -> !isOver(SHOWN_FOR, restart.uptime()))
                .map(Restart::problem)
                .toList();
    }

    private void restart(String model, String fault) throws IOException {
        var problem = "the engine of %s %s, and was restarted at %s"
                .formatted(model, fault, machine.time().now().truncatedTo(ChronoUnit.SECONDS));
        Journal.error(problem);
        restarts.put(model, new Restart(problem, machine.time().uptime()));
        // Keep the model's memory reserved during the restart, even if the boot loaded it and set no flag.
        ModelFlag.LOADED.put(machine.root(), model);
        engines.kill(model);
        new LoadFigures(machine.root()).add(LoadFigures.Counter.RESTARTS, model, 1);
    }

    private ModelKind kindOf(String model) throws IOException {
        return Catalog.read(machine.root()).models().stream()
                .filter(entry -> entry.name().equals(model))
                .flatMap(entry -> entry.setup().stream())
                .map(ModelSetup::kind)
                .findFirst()
                .orElse(ModelKind.CHAT);
    }

    private boolean isOver(Duration span, Duration since) {
        return machine.time().uptime().minus(since).compareTo(span) >= 0;
    }
}
