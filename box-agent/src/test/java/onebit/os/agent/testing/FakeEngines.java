package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import onebit.os.agent.loading.ModelFlag;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.base.Task;
import onebit.os.model.ModelKind;
import onebit.os.model.SetupFile;
import org.apache.commons.io.function.Uncheck;

/** Engines that load at once, unless a test says otherwise. They outlive the agent, as units do. */
public final class FakeEngines implements Engines {
    /** Models that do not load, each with its engine's last lines. It lasts across boots. */
    public final Map<String, String> failing = new ConcurrentHashMap<>();

    /** Options with which no engine loads. */
    public final Set<String> badOptions = ConcurrentHashMap.newKeySet();

    /** Each change in this boot, such as "load a" or "unload a". The boot's own load is not in it. */
    public final List<String> log = new CopyOnWriteArrayList<>();

    public volatile boolean busy;

    /** How many engines fit into the memory at once. */
    public volatile int room = Integer.MAX_VALUE;

    public volatile boolean proxyIsDown;

    /** Runs before an engine is stopped, and after one has started. */
    public volatile Consumer<String> beforeStop = _ -> {};

    public volatile Consumer<String> afterStart = _ -> {};

    /** Runs when the agent begins to wait for a load. */
    public volatile Consumer<String> beforeWait = _ -> {};

    private final Set<String> held = ConcurrentHashMap.newKeySet();
    private final Map<String, Run> runs = new ConcurrentHashMap<>();
    private final Power power;
    private final Path root;

    private record Run(List<String> options, Optional<String> lastWords) {}

    FakeEngines(Power power, Path root) {
        this.power = power;
        this.root = root;
    }

    /** The model stays LOADING, also across boots, until {@link #release}. */
    public void hold(String model) {
        held.add(model);
    }

    public void release(String model) {
        held.remove(model);
    }

    /** Waits until another thread has begun to load a model that is held. */
    public void awaitLoading(String model) throws IOException {
        var deadline = Instant.now().plusSeconds(60);
        while (peek(model) != State.LOADING) {
            assertThat(Instant.now()).as("the start of %s", model).isBefore(deadline);
            Task.sleep(Duration.ofMillis(1));
        }
    }

    /** Ends an engine that runs, as a lost GPU would. */
    public void crash(String model, String lastWords) {
        runs.put(model, new Run(optionsOf(model), Optional.of(lastWords)));
    }

    /** The models whose engines answer, by name. */
    public List<String> ready() {
        return runs.keySet().stream()
                .filter(model -> peek(model) == State.READY)
                .sorted()
                .toList();
    }

    /** What the model's engine was started with. */
    public List<String> optionsOf(String model) {
        return runs.get(model).options();
    }

    @Override
    public void load(String model, Optional<List<String>> options) throws IOException {
        change("load " + model);
        if (runs.containsKey(model)) {
            beforeStop.accept(model);
        }
        start(model, options);
        afterStart.accept(model);
        try {
            awaitLoaded(model);
        } catch (NotLoaded e) {
            unload(model);
            throw e;
        }
    }

    @Override
    public void awaitLoaded(String model) throws IOException {
        beforeWait.accept(model);
        while (state(model) == State.LOADING) {
            Task.sleep(Duration.ofMillis(1));
        }
        power.step("the end of loading " + model);
        var run = runs.get(model);
        if (run == null || run.lastWords().isPresent()) {
            throw new NotLoaded(
                    run == null ? "its engine was stopped" : run.lastWords().get());
        }
    }

    @Override
    public void unload(String model) {
        change("unload " + model);
        beforeStop.accept(model);
        runs.remove(model);
    }

    @Override
    public State state(String model) {
        power.requireOn();
        return peek(model);
    }

    @Override
    public List<String> started() {
        power.requireOn();
        return running();
    }

    /** Those that answer or are loading. It works with the power off too. */
    public List<String> running() {
        return runs.keySet().stream()
                .filter(model -> peek(model) == State.READY || peek(model) == State.LOADING)
                .sorted()
                .toList();
    }

    @Override
    public Pulse pulse(String model) {
        return new Pulse(true, false, Duration.ZERO, 0, false);
    }

    @Override
    public int tryRequest(String model, ModelKind kind) {
        return state(model) == State.READY ? 200 : 503;
    }

    @Override
    public void kill(String model) throws IOException {
        change("kill " + model);
        start(model, Optional.of(optionsOf(model)));
    }

    @Override
    public String log(String model) {
        return lastLines(model);
    }

    @Override
    public boolean isBusy() {
        power.requireOn();
        return busy;
    }

    @Override
    public String lastLines(String model) {
        return Optional.ofNullable(runs.get(model)).flatMap(Run::lastWords).orElse("");
    }

    @Override
    public int health() {
        power.requireOn();
        if (proxyIsDown) {
            return 0;
        }
        var model = Uncheck.get(() -> DefaultModel.inUse(root));
        return peek(model) == State.READY || ModelFlag.UNLOADED.isOn(root, model) ? 200 : 503;
    }

    void boot() throws IOException {
        log.clear();
        runs.clear();
        busy = false;
        start(DefaultModel.inUse(root), Optional.empty());
    }

    private State peek(String model) {
        var run = runs.get(model);
        if (run == null) {
            return State.STOPPED;
        }
        if (held.contains(model)) {
            return State.LOADING;
        }
        return run.lastWords().isPresent() ? State.FAILED : State.READY;
    }

    private void change(String what) {
        power.step(what);
        log.add(what);
    }

    private void start(String model, Optional<List<String>> given) throws IOException {
        var folder = root.resolve("var/lib/1bit/models").resolve(model);
        var stored =
                DurableFiles.read(folder.resolve("options")).orElse("").lines().toList();
        // As the serve script does.
        var setup = SetupFile.read(folder).filter(file -> file.options().equals(stored));
        var options = given.or(() -> setup.map(SetupFile::arguments)).orElse(stored);
        boolean isThere = model.equals(DefaultModel.PROBE)
                || DurableFiles.list(folder).stream()
                        .anyMatch(file -> file.toString().endsWith(".gguf"));
        var lastWords = Optional.ofNullable(isThere ? failing.get(model) : "failed to open GGUF file")
                .or(() -> Optional.of("failed to allocate buffer")
                        .filter(_ -> runs.size() >= room && !runs.containsKey(model)))
                .or(() -> options.stream()
                        .filter(badOptions::contains)
                        .map(option -> "error: invalid argument: " + option)
                        .findFirst());
        runs.put(model, new Run(options, lastWords));
    }
}
