package onebit.os.agent.boot;

import static onebit.os.agent.testing.Trials.install;
import static onebit.os.agent.testing.Trials.runVerdict;
import static onebit.os.agent.testing.Trials.settle;
import static onebit.os.agent.testing.Trials.stateOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.Trials;
import onebit.os.api.BootRequest;
import onebit.os.api.JobRequest;
import onebit.os.api.Wire;
import onebit.os.base.Json;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrialTest {
    private static final String CRASHED = "it crashed or hung before it answered, or its root is damaged";
    private static final String NO_ADDRESS = "it got no network address";

    private TestBox box;

    @BeforeEach
    void bootVersionOne() throws IOException {
        box = withModel(new TestBox());
    }

    @AfterEach
    void close() throws IOException {
        box.close();
    }

    static TestBox withModel(TestBox box) throws IOException {
        box.write("/var/lib/1bit/models/mine/mine.gguf", "GGUF");
        Files.createSymbolicLink(box.path("/var/lib/1bit/model"), Path.of("models/mine"));
        return box.boot();
    }

    static TestBox startTrial(TestBox box) throws IOException {
        install(box, "2");
        return box.boot();
    }

    static void assertGood(TestBox box, String version) throws IOException {
        assertThat(box.image.version()).isEqualTo(version);
        assertThat(stateOf(box).entries().isGood(version)).isTrue();
        assertThat(box.machine.isOnTrial()).isFalse();
        assertThat(stateOf(box).waiting()).isEmpty();
    }

    @Test
    void theOwnModelServesThroughoutAndTheProbeComesAndGoesBesideIt() throws IOException {
        assertThat(startTrial(box).engines.ready()).containsExactly("mine");
        var asked = new ArrayList<String>();
        box.healthChecks.duringChat = () -> asked.add(DefaultModel.inUse(box.machine.root()) + box.engines.ready());

        assertGood(settle(box), "2");
        assertThat(asked).containsExactly("mine[mine, probe]");
        assertThat(box.engines.log).containsExactly("load probe", "unload probe");
        assertThat(box.loader.updatedBy).contains("2");
        assertThat(stateOf(box).pending()).isEmpty();
    }

    @Test
    void aBoxWithNoModelKeepsTheProbe() throws IOException {
        Files.delete(box.path("/var/lib/1bit/model"));
        assertGood(settle(startTrial(box.boot())), "2");
        assertThat(box.engines.ready()).containsExactly("probe");
    }

    @Test
    void aModelThatLeavesNoRoomForTheProbeTakesTurnsWithIt() throws IOException {
        startTrial(box).engines.room = 1;
        assertGood(settle(box), "2");
        assertThat(box.engines.ready()).containsExactly("mine");
    }

    @Test
    void aVersionStaysPendingWhileTheEspCannotBeRead() throws IOException {
        install(box, "2");
        Files.move(box.path("/efi/EFI"), box.path("/efi/elsewhere"));

        assertThatThrownBy(() -> runVerdict(box)).hasMessageContaining("EFI/Linux");
        assertThat(stateOf(box).pending()).contains("2");
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                fault("it could not use the GPU", box -> box.write("/run/1bit/device", "cpu\n")),
                fault(
                        "it could not load the model mine: bad tensor",
                        box -> box.engines.crash("mine", "a\nbad tensor\n")),
                fault("its engine did not start: no ICD", box -> box.engines.failing.put("probe", "no ICD")),
                fault("its proxy did not start", box -> box.healthChecks.proxyStatus = 0),
                fault("its API answered the probe with status 401", box -> box.healthChecks.proxyStatus = 401),
                fault("its API answered the probe with status 503", box -> box.healthChecks.proxyStatus = 503),
                fault("its engine answered the probe wrongly", box -> box.healthChecks.probeIsRight = false),
                fault("its SSH server did not start", box -> box.healthChecks.ssh = false));
    }

    private static Arguments fault(String reason, IOConsumer<TestBox> damage) {
        return Arguments.of(reason, damage);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("faults")
    void aFaultOfTheImageRefusesItAtOnce(String reason, IOConsumer<TestBox> damage) throws IOException {
        box.write("/run/1bit/device", "gpu\n");
        startTrial(box).write("/run/1bit/device", "gpu\n");
        damage.accept(box);

        assertGood(settle(box), "1");
        assertThat(box.loader.fileNames()).containsExactly("1bit-os_1.efi", "1bit-os_2+0-1.efi");
        assertThat(box.path("/var/lib/1bit/update/refused/2")).hasContent(reason);
        assertThat(box.loader.updatedBy).isEmpty();
    }

    @Test
    void anUpdaterThatCannotVerifyIsAFault() throws IOException {
        var checks = new TrialChecks(box.machine, box.engines, box.healthChecks, () -> {
            throw new IOException("no valid signature");
        });
        assertThat(checks.run(Expectations.parse("")))
                .contains(new TrialFailure("its updater does not work: no valid signature", true));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 401})
    void whatDidNotWorkBeforeIsNotAskedFor(int proxyStatus) throws IOException {
        box.healthChecks.proxyStatus = proxyStatus;
        box.healthChecks.address = false;
        box.engines.failing.put("mine", "too large");
        assertGood(settle(startTrial(box.boot())), "2");

        install(box, "3");
        box.healthChecks.probeIsRight = false;
        assertGood(settle(box.boot()), "2");
    }

    @Test
    void noAddressUsesUpATry() throws IOException {
        startTrial(box).healthChecks.address = false;
        runVerdict(box);
        assertThat(box.systemd.log).contains("reboot");
        box.healthChecks.address = true;

        assertGood(settle(box.boot()), "2");
        assertThat(stateOf(box).refusals()).isEmpty();
    }

    @Test
    void noAddressInBothTriesLeavesTheVersionToTheNextUpdate() throws IOException {
        loseBothTries();
        assertThat(stateOf(box).refusals()).isEmpty();
        assertThat(stateOf(box).pending()).isEmpty();
        assertThat(stateOf(box).postponement("2")).contains(NO_ADDRESS);
        assertThat(box.agent.trial.problems()).singleElement().asString().contains("version 2", NO_ADDRESS);

        assertGood(settle(startTrial(box)), "2");
        assertThat(box.agent.trial.problems()).isEmpty();
    }

    @Test
    void aVersionThatNeverGetsAnAddressWhereTheOtherDoesIsRefusedInTheEnd() throws IOException {
        loseBothTries();
        loseBothTries();
        assertThat(stateOf(box).refusals()).isEmpty();
        loseBothTries();
        assertThat(stateOf(box).refusal("2")).contains(NO_ADDRESS + ", in each of 3 updates");
        assertThat(box.agent.trial.problems()).isEmpty();
    }

    private void loseBothTries() throws IOException {
        startTrial(box).healthChecks.address = false;
        assertGood(settle(box), "1");
        box.healthChecks.address = true;
    }

    @Test
    void aFaultOnAFullDiskIsNotHeldAgainstTheImage() throws IOException {
        startTrial(box).healthChecks.ssh = false;
        box.files.freeSpace = 0;
        assertGood(settle(box), "1");
        assertThat(stateOf(box).refusals()).isEmpty();
    }

    @Test
    void aShutdownDuringTheTrialIsNoVerdict() throws IOException {
        startTrial(box).healthChecks.shuttingDown = true;
        box.engines.unload("mine");
        runVerdict(box);
        assertThat(box.systemd.log).doesNotContain("reboot");
        box.healthChecks.shuttingDown = false;
        assertGood(settle(box.boot()), "2");
    }

    @Test
    void aVersionThatEndsWithoutAWordIsRefusedByTheOther() throws IOException {
        startTrial(box).boot().boot();
        assertThat(stateOf(box).refusals()).containsOnly(Map.entry("2", CRASHED));
        assertGood(settle(box), "1");
        assertThat(box.path("/var/lib/1bit/update/refused/2")).hasContent(CRASHED);
        assertThat(stateOf(box).pending()).isEmpty();

        install(box, "3");
        box.boot().boot().write("/efi/1bit/gave-up", "its agent did not start\n");
        assertThat(stateOf(settle(box.boot())).refusal("3")).contains("its agent did not start");
        assertThat(box.path("/efi/1bit/gave-up")).doesNotExist();
    }

    @Test
    void aRefusedVersionThatIsChosenInTheMenuAndPassesIsGood() throws IOException {
        startTrial(box).healthChecks.ssh = false;
        settle(box).healthChecks.ssh = true;
        box.loader.defaultVersion = Optional.of("2");
        assertGood(settle(box.boot()), "2");
        assertThat(stateOf(box).refusals()).isEmpty();
    }

    @Test
    void theInitrdsNoteOfADamagedRootIsAProblem() throws IOException {
        box.write("/run/1bit/damaged", "2\n");
        assertThat(box.agent.trial.problems()).singleElement().asString().contains("root of version 2 is damaged");
    }

    @Test
    void theVerdictScriptSendsRequestsThatTheAgentKnows() throws IOException {
        var script = Files.readString(Path.of("../overlays/update/usr/libexec/1bit-os/verdict"));
        assertThat(Pattern.compile("echo '(\\{.*?})'").matcher(script).results())
                .map(request -> (Object) Wire.decode(Json.MAPPER.readTree(request.group(1))))
                .containsExactly(new JobRequest.ListJobs(), new BootRequest.Verdict());
    }

    @Test
    void aGoodVersionPassesWhateverHappens() throws IOException {
        new Mishap(box -> startTrial(withModel(box)), Trials::runVerdict, (box, _) -> {
                    assertGood(settle(box), "2");
                    assertThat(box.loader.fileNames()).containsExactly("1bit-os_1.efi", "1bit-os_2.efi");
                    assertThat(stateOf(box).refusals()).isEmpty();
                    assertThat(stateOf(box).pending()).isEmpty();
                    assertThat(box.loader.updatedBy).contains("2");
                    assertThat(box.engines.ready()).containsExactly("mine");
                })
                .atEveryStep();
    }

    @Test
    void aBadVersionIsRefusedWhateverHappens() throws IOException {
        new Mishap(
                        box -> startTrial(withModel(box)).healthChecks.probeIsRight = false,
                        Trials::runVerdict,
                        (box, _) -> {
                            assertGood(settle(box), "1");
                            assertThat(stateOf(box).refusals())
                                    .containsOnly(Map.entry("2", "its engine answered the probe wrongly"));
                        })
                .atEveryStep();
    }

    @Test
    void aLastTryWithNoAddressEndsInTheOtherVersionWhateverHappens() throws IOException {
        new Mishap(
                        box -> startTrial(withModel(box)).boot().healthChecks.address = false,
                        Trials::runVerdict,
                        (box, told) -> {
                            assertGood(settle(box), "1");
                            // A power cut uses up a try too, and one before the verdict is not known to be innocent.
                            if (told == Mishap.Told.DONE) {
                                assertThat(stateOf(box).refusals()).isEmpty();
                            }
                        })
                .atEveryStep();
    }

    @Test
    void aSilentFailureIsRecordedWhateverHappens() throws IOException {
        new Mishap(box -> startTrial(withModel(box)).boot().boot(), Trials::runVerdict, (box, _) -> {
                    assertThat(stateOf(box).refusals()).containsOnly(Map.entry("2", CRASHED));
                    assertGood(settle(box), "1");
                    assertThat(stateOf(box).pending().isPresent()).isEqualTo(box.power.isFull());
                })
                .atEveryStep();
    }
}
