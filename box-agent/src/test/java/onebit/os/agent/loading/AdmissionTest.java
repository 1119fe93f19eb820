package onebit.os.agent.loading;

import static onebit.os.agent.testing.TestLeases.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import onebit.os.agent.machine.Flock;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.TestLeases;
import onebit.os.api.ModelRequest;
import onebit.os.api.StatusRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelFit;
import onebit.os.profile.EngineProfile;
import onebit.os.status.StatusText;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Requests through the gateway's leases, against the whole agent. */
class AdmissionTest extends LoadingScene {
    private static final String LOCK = "/run/lock/1bit-gpu.lock";

    @Test
    void aLoadedModelNeedsNoAgentAndAnotherSaysThatItDoes() throws IOException {
        gateway.agentIsDown = true;
        gateway.ask("main4");
        assertThatThrownBy(() -> gateway.ask("a3"))
                .isInstanceOf(TryLater.class)
                .hasMessageContaining("the agent that loads it does not answer");
        assertThat(gateway.waiting).hasValue(0);
    }

    @Test
    void aRequestWaitsForTheBootsLoadWithNoAgent() throws IOException {
        gateway.agentIsDown = true;
        box.engines.hold("main4");
        var request = Task.start(() -> gateway.acquire("main4"));
        until(() -> gateway.waiting.get() == 1);
        box.engines.release("main4");
        request.await().close();
        assertThat(box.engines.log).isEmpty();
    }

    @Test
    void anEngineThatEndsWhileItLooksLikeLoadingIsLoadedAgain() throws IOException {
        box.engines.hold("main4");
        box.engines.beforeWait = model -> {
            box.engines.beforeWait = _ -> {};
            box.engines.crash(model, "killed");
            box.engines.release(model);
        };
        box.call(new ModelRequest.Load("main4"));
        assertThat(box.engines.ready()).containsExactly("main4");
    }

    @Test
    void theLeastRecentlyUsedGoesAndOnlyWhatMust() throws IOException {
        gateway.ask("a3", "b3", "main4", "a3", "c1");
        assertThat(box.engines.log).containsExactly("load a3", "load b3", "unload b3", "load c1");

        // c1 is the oldest, but a3 and main4 must go in any case, and then c1 fits too.
        gateway.ask("main4", "a3", "huge9");
        assertThat(box.engines.ready()).containsExactly("c1", "huge9");
        assertThat(gateway.leases.isUnloadedOnPurpose("main4")).isTrue();
        var status = box.call(new StatusRequest.Get());
        assertThat(status.serving().orElseThrow().engineState()).isEqualTo("unloaded");
        assertThat(new StatusText(status).asText()).contains("c1 huge9 (10.0 GiB of 10.0 GiB)");

        gateway.ask("main4");
        assertThat(gateway.leases.isUnloadedOnPurpose("main4")).isFalse();
        var figures = new LoadFigures(box.path("/"));
        assertThat(figures.of(LoadFigures.Counter.UNLOADS))
                .isEqualTo(Map.of("a3", 1L, "b3", 1L, "huge9", 1L, "main4", 1L));
    }

    @Test
    void anIdleModelGoesBeforeABusyOneThatWasUsedEarlier() throws IOException {
        try (var _ = gateway.acquire("main4")) {
            gateway.ask("a3", "b3", "big6");
        }
        assertThat(box.engines.ready()).containsExactly("big6", "main4");
    }

    @Test
    void whatCannotFitUnloadsNothingAndGetsTheFigures() throws IOException {
        box.call(new ModelRequest.Pin("a3"));
        assertThatThrownBy(() -> gateway.ask("huge9"))
                .isInstanceOf(TryLater.class)
                .hasMessage("huge9 needs about 9.0 GiB, and only 7.0 GiB of 10.0 GiB is left beside the models that"
                        + " are pinned: a3 (3.0 GiB)");
        box.write(BoxModels.STATE + "settings/memory-limit", "8G\n");
        assertThatThrownBy(() -> gateway.ask("huge9"))
                .isInstanceOf(BadInput.class)
                .hasMessage("huge9 needs about 9.0 GiB, and the box's models can take 8.0 GiB");
        assertThat(box.engines.log).containsExactly("load a3");
    }

    @Test
    void anEnginesLimitHoldsOnTheGpuUnlessTheOwnerSetsAnother() {
        var rules = new EngineProfile.Memory(false, 512, 1024, new EngineProfile.Reserve("", 25, 16_384), 95 * 1024);
        Stream.of(Map.entry(0L, 95L), Map.entry(100L, 100L), Map.entry(200L, 104L), Map.entry(20L, 20L))
                .forEach(limit -> {
                    var owners = Optional.of(limit.getKey() << 30).filter(bytes -> bytes > 0);
                    assertThat(new ModelFit.Memory(true, 125L << 30, 120L << 30, 0, owners).usable(rules))
                            .isEqualTo(limit.getValue() << 30);
                });
    }

    @Test
    void aBusyModelTakesNoNewRequestsWhileAnotherWaitsForItsMemory() throws IOException {
        var running = gateway.acquire("main4");
        var big = Task.start(() -> gateway.acquire("huge9"));
        awaitClosed("main4");
        var later = Task.start(() -> gateway.acquire("main4"));
        until(() -> gateway.waiting.get() == 2);
        assertThat(box.engines.log).isEmpty();

        running.close();
        var lease = big.await();
        awaitClosed("huge9");
        assertThat(box.engines.ready()).containsExactly("huge9");
        lease.close();
        later.await().close();
        assertThat(box.engines.log).containsExactly("unload main4", "load huge9", "unload huge9", "load main4");
    }

    @Test
    void eachOfManyRequestsForModelsThatExcludeEachOtherGetsItsModel() throws IOException {
        box.engines.hold("huge9");
        var first = Task.start(() -> gateway.acquire("huge9"));
        box.engines.awaitLoading("huge9");
        var names = List.of("huge9", "main4");
        var requests = IntStream.range(0, 40)
                .mapToObj(index -> Task.start(() -> {
                    try (var _ = gateway.acquire(names.get(index % 2))) {
                        return box.engines.ready().equals(List.of(names.get(index % 2)));
                    }
                }))
                .toList();
        until(() -> gateway.waiting.get() == 41);
        box.engines.release("huge9");
        first.await().close();

        assertThat(Task.awaitAll(requests)).containsOnly(true);
        assertThat(box.engines.log).containsExactly("unload main4", "load huge9", "unload huge9", "load main4");
    }

    @Test
    void aWaitForRoomIsBoundedAndLeavesAllAsItWas() throws IOException {
        gateway.ask("a3");
        try (var _ = gateway.acquire("main4")) {
            var big = Task.start(() -> gateway.acquire("huge9"));
            awaitClosed("main4");
            box.time.sleep(Drain.PATIENCE);
            assertThatThrownBy(big::await)
                    .isInstanceOf(TryLater.class)
                    .hasMessageContaining("only 6.0 GiB of 10.0 GiB")
                    .hasMessageEndingWith("still answering: main4 (4.0 GiB)");
            gateway.ask("main4", "a3");
        }
        assertThat(box.engines.log).containsExactly("load a3");
    }

    @Test
    void aClientThatGoesAwayUnloadsNothing() throws IOException {
        var gone = new AtomicBoolean();
        try (var _ = gateway.acquire("main4")) {
            var big = Task.start(() -> gateway.leases.acquire("huge9", gone::get));
            awaitClosed("main4");
            gone.set(true);
            assertThatThrownBy(big::await).isInstanceOf(IOException.class);
            gateway.ask("main4");
        }
        assertThat(box.engines.log).isEmpty();
    }

    @Test
    void theLeasesOfAGatewayThatDiedHoldNothing() throws IOException {
        gateway.acquire("main4");
        new TestLeases(box).ask("huge9");
        assertThat(box.engines.ready()).containsExactly("huge9");
    }

    static List<ModelRequest<?>> commandsThatStopMain() {
        return List.of(
                new ModelRequest.Unload("main4"),
                new ModelRequest.Remove("main4"),
                new ModelRequest.Use("huge9", Optional.empty()),
                new ModelRequest.Use("main4", Optional.of(new EngineOptions(Optional.of(512), List.of()))),
                new ModelRequest.Load("huge9"),
                set("main4", 512));
    }

    @ParameterizedTest
    @MethodSource("commandsThatStopMain")
    void noCommandCutsAnAnswer(ModelRequest<?> command) throws IOException {
        var running = gateway.acquire("main4");
        var refused = Task.start(() -> box.call(command));
        awaitClosed("main4");
        box.time.sleep(Drain.PATIENCE);
        assertThatThrownBy(refused::await).isInstanceOf(TryLater.class);
        assertThat(new BoxModels(box).requireSound()).isEqualTo("main4");

        var again = Task.start(() -> box.call(command));
        awaitClosed("main4");
        assertThat(box.engines.log).isEmpty();
        running.close();
        again.await();
        assertThat(box.engines.log).startsWith("unload main4");
        new BoxModels(box).requireSound();
    }

    @Test
    void aFailedLoadBringsBackWhatMadeRoomAndIsNotTriedAgainAtOnce() throws IOException {
        gateway.ask("c1", "a3");
        box.engines.failing.put("huge9", "loading\nunknown tensor type");
        assertThatThrownBy(() -> gateway.ask("huge9"))
                .isInstanceOf(Failed.class)
                .hasMessage("huge9 did not load: unknown tensor type");
        assertThat(box.engines.ready()).containsExactly("a3", "c1", "main4");
        assertThat(box.engines.log).doesNotContain("unload c1");
        assertThat(problems()).containsExactly("huge9 did not load: unknown tensor type");

        box.engines.failing.clear();
        box.engines.log.clear();
        assertThatThrownBy(() -> gateway.ask("huge9")).isInstanceOf(Failed.class);
        assertThat(box.engines.log).isEmpty();
        box.time.sleep(Duration.ofSeconds(30));
        gateway.ask("huge9");
        assertThat(problems()).isEmpty();
    }

    @Test
    void nothingLoadsWhileAMeasurementHoldsTheGpuLock() throws IOException {
        box.write(LOCK, "");
        try (var _ = new Flock(box.path(LOCK)).take()) {
            assertThatThrownBy(() -> gateway.ask("a3")).hasMessageContaining("a measurement has the GPU");
            assertThatThrownBy(() -> box.call(new ModelRequest.Load("a3"))).isInstanceOf(TryLater.class);
            gateway.ask("main4");
            box.call(new ModelRequest.Remove("main4"));
            box.agent.models.backgroundLoading.run();
            assertThat(box.engines.ready()).isEmpty();
        }
        box.agent.models.backgroundLoading.run();
        assertThat(new BoxModels(box).requireSound()).isEqualTo("probe");

        box.engines.hold("a3");
        var request = Task.start(() -> gateway.acquire("a3"));
        box.engines.awaitLoading("a3");
        assertThat(new Flock(box.path(LOCK)).tryTake()).isEmpty();
        box.engines.release("a3");
        request.await().close();
    }

    @Test
    void aTuningHasTheGpuAloneAndNoRequestReachesItsEngine() throws IOException {
        box.write(LOCK, "");
        box.call(new ModelRequest.Pin("c1"));
        box.agent.models.loader.alone("a3", _ -> {}, () -> {
            assertThat(box.engines.ready()).isEmpty();
            assertThat(new GpuLock(box.machine).isHeld()).isTrue();
            box.engines.load("a3", Optional.of(List.of("--ubatch-size", "64")));
            assertThatThrownBy(() -> gateway.ask("a3")).hasMessageContaining("a measurement has the GPU");
            return true;
        });
        assertThat(box.engines.ready()).containsExactly("c1", "main4");
        new BoxModels(box).requireSound();
    }

    @Test
    void anotherModelWaitsForTheVerdictOfATrial() throws IOException {
        box.write("/run/1bit/trial", "");
        var request = Task.start(() -> gateway.acquire("huge9"));
        until(() -> gateway.calls.get() == 1);
        gateway.ask("main4");
        assertThat(box.engines.log).isEmpty();
        Files.delete(box.path("/run/1bit/trial"));
        request.await().close();
    }

    @Test
    void pinnedModelsComeBackAfterABootButNotWhileTheGatewayIsStopped() throws IOException {
        box.call(new ModelRequest.Pin("a3"));
        box.boot().awaitJobs();
        box.agent.models.backgroundLoading.run();
        assertThat(box.engines.ready()).containsExactly("main4");
        new TestLeases(box);
        box.agent.models.backgroundLoading.run();
        assertThat(box.engines.ready()).containsExactly("a3", "main4");
        assertThat(new LoadFigures(box.path("/")).budget()).contains(10L << 30);
    }

    @Test
    void theIdleTimeSparesPinnedAndBusyModels() throws IOException {
        box.call(new ModelRequest.Pin("c1"));
        gateway.ask("main4");
        try (var _ = gateway.acquire("a3")) {
            box.time.sleep(Duration.ofMinutes(29));
            box.write(BoxModels.STATE + "settings/idle-time", "30m\n");
            box.agent.models.backgroundLoading.run();
            assertThat(box.engines.ready()).containsExactly("a3", "c1", "main4");
            box.time.sleep(Duration.ofMinutes(2));
            box.agent.models.backgroundLoading.run();
        }
        box.agent.models.backgroundLoading.run();
        assertThat(box.engines.ready()).containsExactly("a3", "c1");
        assertThat(gateway.leases.isUnloadedOnPurpose("main4")).isTrue();
    }
}
