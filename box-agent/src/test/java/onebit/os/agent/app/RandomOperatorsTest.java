package onebit.os.agent.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.Power;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestLeases;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.agent.testing.TestSettings;
import onebit.os.agent.testing.Trials;
import onebit.os.api.BootRequest;
import onebit.os.api.KeyRequest;
import onebit.os.api.ModelRequest;
import onebit.os.api.SettingsRequest;
import onebit.os.api.StatusRequest;
import onebit.os.api.UpdateRequest;
import onebit.os.base.Failure;
import onebit.os.base.Task;
import onebit.os.model.EngineOptions;
import onebit.os.model.SetupFile;
import onebit.os.settings.SettingsChange;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Two operators give seeded random commands at the same time, while the power is cut, the agent is killed or the disk
 * fills. Afterwards each value on the box must be one that the commands' outcomes allow, and the status must be true.
 * Meanwhile clients ask for the models, of which the memory holds few.
 */
@Tag("slow")
class RandomOperatorsTest {
    private static final int ROUNDS = 25;
    private static final List<String> MODELS = List.of("a", "b", "c", "broken");
    private static final long LIMIT_MIB = 1400;

    /** Each is set together with as many MiB. */
    private static final List<Integer> CONTEXTS = List.of(500, 700, 900);

    private static final String ANY = "any value";

    private final List<String> history = new CopyOnWriteArrayList<>();
    private final Map<String, Set<String>> possible = new ConcurrentHashMap<>();
    private final Set<String> overwritten = ConcurrentHashMap.newKeySet();
    private final List<String> answering = new CopyOnWriteArrayList<>();
    private final List<String> brokenPromises = new CopyOnWriteArrayList<>();
    private TestBox box;
    private TestPublisher publisher;
    private TestSettings settings;
    private BoxModels models;
    private TestLeases gateway;
    private int newest = 1;

    /**
     * @param sets the values that it leaves when it succeeds. When it fails, it must leave none of them
     * @param maySet those that it may leave whatever its outcome
     */
    private record Command(String name, Map<String, String> sets, Map<String, String> maySet, IORunnable run) {
        Command(String name, IORunnable run) {
            this(name, Map.of(), Map.of(), run);
        }
    }

    /** For more: -Dseeds=1000. */
    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyPromiseHolds(int seed) throws IOException {
        var random = new Random(seed);
        try (var newPublisher = new TestPublisher();
                var newBox = newPublisher.adopt(new TestBox())) {
            publisher = newPublisher;
            box = newBox;
            settings = new TestSettings(box);
            settings.store(Map.of("api-key", "the-first-key\n", "hostname", "first\n"));
            models = new BoxModels(box).equip().plant("a", true);
            box.engines.failing.put("broken", "unknown tensor type");
            publisher.publish("1");
            box.engines.beforeStop = this::requireNoAnswer;
            box.engines.afterStart = _ -> requireWithinBudget();
            box.write(BoxModels.STATE + "settings/memory-limit", LIMIT_MIB + "M\n");
            new FakeHardware(box).device("cpu");
            box.boot();
            for (int round = 0; round < ROUNDS; round++) {
                play(random);
            }
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("%s%nafter:%n%s".formatted(e.getMessage(), String.join("\n", history)), e);
        }
    }

    private void play(Random random) throws IOException {
        var before = values();
        possible.clear();
        overwritten.clear();
        gateway = new TestLeases(box);
        var scripts = List.of(script(random), script(random), requests(random), requests(random));
        int mishap = random.nextInt(5);
        switch (mishap) {
            case 0, 1 -> box.power.cutAfter(random.nextInt(80));
            case 2 -> box.power.fillAfter(random.nextInt(25));
            default -> {}
        }
        Task.awaitAll(
                scripts.stream().map(script -> Task.start(() -> follow(script))).toList());
        TestLeases.until(() -> gateway.calls.get() == 0);
        box.awaitJobs();
        assertThat(brokenPromises).isEmpty();
        boolean wasFull = box.power.isFull();
        box.power.makeRoom();
        box.power.cutAfter(Long.MAX_VALUE);
        if (mishap == 0 || box.systemd.log.contains("reboot")) {
            history.add("-- power cut");
            box.boot();
        } else if (mishap == 1) {
            history.add("-- the agent is killed");
            box.restartAgent();
        } else {
            history.add(wasFull ? "-- the disk was full" : "--");
        }
        Trials.settle(box.awaitJobs()).awaitJobs();
        settings.passDeadline();
        gateway = new TestLeases(box);
        box.agent.models.backgroundLoading.run();

        values().forEach((name, value) -> {
            var allowed = new TreeSet<>(possible.getOrDefault(name, Set.of()));
            if (!overwritten.contains(name)) {
                allowed.add(before.get(name));
            }
            assertThat(allowed).as(name).containsAnyOf(value, ANY);
        });
        requireTrueStatus();
        assertThat(brokenPromises).isEmpty();
    }

    private void requireNoAnswer(String model) {
        if (answering.contains(model)) {
            brokenPromises.add("an answer of %s was cut".formatted(model));
        }
    }

    // By the engines that run, and what each was started with. A trial puts the probe beside them.
    private void requireWithinBudget() {
        var running = new ArrayList<>(box.engines.running());
        running.remove(DefaultModel.PROBE);
        long mebibytes = 0;
        for (var model : running) {
            var options = box.engines.optionsOf(model);
            int context = Integer.parseInt(options.get(options.indexOf("--ctx-size") + 1));
            var setup = Uncheck.get(() -> SetupFile.read(models.file(model).getParent()));
            mebibytes += CONTEXTS.contains(context)
                    ? context
                    : setup.map(file -> file.setup().memory() >> 20).orElse(0L);
        }
        if (mebibytes > LIMIT_MIB) {
            brokenPromises.add("%s take %d MiB".formatted(running, mebibytes));
        }
    }

    private List<Command> requests(Random random) {
        return random.ints(random.nextInt(4), 0, MODELS.size())
                .mapToObj(index -> new Command("request for " + MODELS.get(index), () -> request(MODELS.get(index))))
                .toList();
    }

    // No model starves: a request is refused only for a reason that no waiting would cure.
    private void request(String model) throws IOException {
        try (var _ = gateway.acquire(model)) {
            answering.add(model);
            try {
                assertThat(box.engines.ready()).contains(model);
                Task.sleep(Duration.ofMillis(2));
            } finally {
                answering.remove(model);
            }
        } catch (Failure e) {
            if (!box.power.isCut()) {
                assertThat(e.problem())
                        .containsPattern("has no model|not completely stored|broken did not load|that are pinned:");
            }
            throw e;
        }
    }

    private boolean follow(List<Command> script) throws IOException {
        for (var command : script) {
            command.maySet().forEach(this::allow);
            try {
                command.run().run();
                command.sets().forEach(this::allow);
                overwritten.addAll(command.sets().keySet());
                history.add(command.name());
            } catch (Failure e) {
                history.add(command.name() + " failed: " + e.problem());
                assertThat(e.problem()).doesNotContain("has a bug");
            } catch (Power.Cut _) {
                command.sets().forEach(this::allow);
                history.add(command.name() + " got no answer");
                return false;
            }
        }
        return true;
    }

    private void allow(String name, String value) {
        possible.computeIfAbsent(name, _ -> ConcurrentHashMap.newKeySet()).add(value);
    }

    private List<Command> script(Random random) throws IOException {
        var script = new ArrayList<Command>();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            script.add(
                    switch (random.nextInt(4)) {
                        case 0, 1 -> modelCommand(random);
                        case 2 -> settingsCommand(random);
                        default -> updateCommand(random);
                    });
        }
        return script;
    }

    private Command modelCommand(Random random) {
        var name = MODELS.get(random.nextInt(MODELS.size()));
        var stored = Map.of("model " + name, "stored");
        int context = CONTEXTS.get(random.nextInt(CONTEXTS.size()));
        var options = new EngineOptions(Optional.of(context), List.of(), Optional.of((long) context << 20));
        return switch (random.nextInt(12)) {
            case 4 -> call("model load " + name, Map.of(), new ModelRequest.Load(name));
            case 5 -> call("model unload " + name, Map.of(), new ModelRequest.Unload(name));
            case 6 -> call("model pin " + name, Map.of("pinned " + name, "true"), new ModelRequest.Pin(name));
            case 7 -> call("model unpin " + name, Map.of("pinned " + name, "false"), new ModelRequest.Unpin(name));
            case 8 ->
                call("model alias x " + name, Map.of("alias", name), new ModelRequest.Alias("x", Optional.of(name)));
            case 9 ->
                call(
                        "model set %s %s".formatted(name, context),
                        Map.of(),
                        new ModelRequest.Set(name, options, List.of()));
            case 0, 10, 11 ->
                new Command("model add --no-use " + name, stored, Map.of(), () -> models.add(name, false));
            // A model that does not load is kept.
            case 1 -> new Command("model add " + name, Map.of("in use", name), stored, () -> models.add(name, true));
            case 2 ->
                new Command(
                        "model use " + name,
                        Map.of("in use", name),
                        Map.of(),
                        () -> box.call(new ModelRequest.Use(name, Optional.empty())));
            default ->
                new Command(
                        "model remove " + name,
                        Map.of("model " + name, "none", "pinned " + name, "false"),
                        Map.of("in use", "probe", "alias", ""),
                        () -> box.call(new ModelRequest.Remove(name)));
        };
    }

    private Command call(String name, Map<String, String> sets, ModelRequest<?> request) {
        return new Command(name, sets, Map.of(), () -> box.call(request));
    }

    private Command settingsCommand(Random random) throws IOException {
        int number = random.nextInt(250);
        var allowed = "100.64.%d.0/24".formatted(number);
        var risky = settings.change("[network]\nallow = ['%s']".formatted(allowed));
        var plain = settings.change("hostname = 'lab%d'\napi_key = 'chosen-key-%1$d'".formatted(number));
        return switch (random.nextInt(4)) {
            case 0 ->
                new Command(
                        "config lab" + number,
                        Map.of("hostname", "lab" + number, "key", "chosen-key-" + number),
                        Map.of(),
                        () -> configure(plain, true));
            case 1 ->
                new Command("config " + allowed, Map.of("allow", allowed), Map.of(), () -> configure(risky, true));
            case 2 -> new Command("config, never confirmed", () -> configure(risky, false));
            default -> new Command("key --rotate", Map.of(), Map.of(), this::rotate);
        };
    }

    private void configure(SettingsChange change, boolean confirm) {
        var plan = box.call(new SettingsRequest.MakePlan(change));
        box.call(new SettingsRequest.Apply(change, plan.id()));
        if (confirm && plan.confirmBy().isPresent()) {
            box.call(new SettingsRequest.Confirm(Optional.of(plan.id()), TestSettings.FRESH_LOGIN));
        }
    }

    private void rotate() {
        try {
            allow("key", box.call(new KeyRequest.Rotate()).text());
            overwritten.add("key");
        } catch (Power.Cut e) {
            allow("key", ANY);
            throw e;
        }
    }

    private Command updateCommand(Random random) throws IOException {
        int kind = random.nextInt(7);
        if (kind < 2) {
            publisher.publish(Integer.toString(++newest));
        } else if (kind == 2) {
            publisher.withdraw();
        }
        var version = Integer.toString(newest);
        return switch (kind) {
            case 0 -> new Command("update to " + version, () -> box.call(new UpdateRequest.FromChannel(false)));
            case 1 ->
                new Command("update FOLDER " + version, () -> publisher.push(box, version, "verity", "root", "efi"));
            case 2, 3 -> new Command("update check", () -> box.call(new UpdateRequest.Check()));
            case 4 -> new Command("update --cancel", () -> box.call(new UpdateRequest.Cancel()));
            case 5 -> new Command("restart into the update", () -> box.call(new UpdateRequest.Restart()));
            default -> new Command("rollback", () -> box.call(new BootRequest.RollBack()));
        };
    }

    /** From the files, as the next boot of any version would find them. */
    private Map<String, String> values() throws IOException {
        var values = new TreeMap<String, String>();
        MODELS.forEach(name -> values.put("model " + name, Files.exists(models.file(name)) ? "stored" : "none"));
        var catalog = Catalog.read(box.path("/"));
        MODELS.forEach(name -> values.put("pinned " + name, "false"));
        catalog.models().forEach(model -> values.put("pinned " + model.name(), Boolean.toString(model.pinned())));
        values.put("alias", catalog.aliases().stream().map(Catalog.Alias::model).collect(Collectors.joining(" ")));
        values.put("in use", DefaultModel.inUse(box.path("/")));
        values.put("hostname", settings.stored().get("hostname").strip());
        values.put("key", settings.stored().get("api-key").strip());
        values.put("allow", settings.stored().getOrDefault("allow", "").strip());
        return values;
    }

    private void requireTrueStatus() throws IOException {
        var status = box.call(new StatusRequest.Get());
        var values = values();
        assertThat(status.jobs()).isEmpty();
        assertThat(models.requireSound()).isEqualTo(values.get("in use")).isNotEqualTo("broken");
        for (var name : MODELS) {
            if (values.get("pinned " + name).equals("true")) {
                assertThat(box.engines.ready()).contains(name);
            }
        }
        assertThat(status.serving().orElseThrow().health()).isEqualTo(200);
        assertThat(box.call(new KeyRequest.Show()).text()).isEqualTo(values.get("key"));
        assertThat(status.settings().orElseThrow().hostname()).isEqualTo(values.get("hostname"));
        assertThat(status.settings().orElseThrow().unconfirmed()).isEmpty();
        assertThat(settings.inForce.get("allow")).isEqualTo(settings.stored().get("allow"));
        assertThat(settings.inForce.get("hostname")).isEqualTo(settings.stored().get("hostname"));
        var updates = status.updates().orElseThrow();
        assertThat(updates.onTrial()).isFalse();
        assertThat(updates.pending().stream())
                .containsExactlyElementsOf(box.loader.fileNames().stream()
                        .filter(name -> name.matches(".*\\+[1-9].*"))
                        .map(name -> StringUtils.substringBetween(name, "_", "+"))
                        .toList());
        assertThat(updates.refused()).allMatch(refused -> refused.reason().equals("on request"));
    }
}
