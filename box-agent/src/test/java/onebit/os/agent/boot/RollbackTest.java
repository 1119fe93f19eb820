package onebit.os.agent.boot;

import static onebit.os.agent.boot.TrialTest.assertGood;
import static onebit.os.agent.boot.TrialTest.startTrial;
import static onebit.os.agent.testing.Trials.runVerdict;
import static onebit.os.agent.testing.Trials.settle;
import static onebit.os.agent.testing.Trials.stateOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.machine.Flock;
import onebit.os.agent.machine.Programs;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.BootRequest;
import onebit.os.api.KeyRequest;
import onebit.os.api.Message;
import onebit.os.base.BadInput;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The test box runs the image's own rollback script. */
class RollbackTest {
    private static Message rollBack(TestBox box) {
        return box.call(new BootRequest.RollBack());
    }

    @Test
    void itGoesBackPastADefaultEntryAndOnlyOnce() throws IOException {
        try (var box = settle(startTrial(new TestBox().boot()))) {
            box.loader.defaultVersion = Optional.of("2");
            assertThat(rollBack(box).text()).isEqualTo("Going back to version 1.");
            assertGood(settle(box), "1");
            assertThat(box.path("/var/lib/1bit/update/refused/2")).hasContent("on request");

            assertThatThrownBy(() -> rollBack(box))
                    .isInstanceOf(BadInput.class)
                    .hasMessageContaining("no version that has worked");
            assertThat(box.systemd.log).doesNotContain("reboot");
            assertThat(box.loader.fileNames()).containsExactly("1bit-os_1.efi", "1bit-os_2+0-1.efi");
        }
    }

    @Test
    void itSaysWhenNamedKeysWillStopWorking() throws IOException {
        try (var box = settle(startTrial(new TestBox().boot()))) {
            box.call(new KeyRequest.Add("ann", false));
            assertThat(rollBack(box).text()).contains("stop working with this restart", "only the default key");
            box.call(new KeyRequest.Revoke("default"));
            assertThat(rollBack(box).text()).contains("stop working", "stays revoked, so the API is shut");
            box.write("/var/lib/1bit/has-named-keys/1", "");
            assertThat(rollBack(box).text()).isEqualTo("Going back to version 1.");
        }
    }

    @Test
    void anEmptyFileIsNoVersionToGoBackTo() throws IOException {
        try (var box = new TestBox().boot()) {
            box.write("/efi/EFI/Linux/1bit-os_0.efi", "");
            assertThatThrownBy(() -> rollBack(box)).isInstanceOf(BadInput.class);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itWinsOverAVerdictThatIsOnItsWay(boolean lastTry) throws IOException {
        try (var box = startTrial(new TestBox().boot())) {
            (lastTry ? box.boot() : box).healthChecks.duringChat = () -> rollBack(box);
            runVerdict(box);
            assertGood(settle(box.boot()), "1");
            assertThat(stateOf(box).refusals()).containsOnly(Map.entry("2", "on request"));
        }
    }

    @Test
    void aPowerCutLeavesItDoneOrNotDone() throws IOException {
        new Mishap(box -> settle(startTrial(box.boot())), RollbackTest::rollBack, (box, told) -> {
                    var version = settle(box).image.version();
                    assertGood(box, told == Mishap.Told.DONE ? "1" : version);
                    assertThat(stateOf(box).refusals())
                            .isEqualTo(version.equals("1") ? Map.of("2", "on request") : Map.of());
                    assertThat(stateOf(box).pending()).isEmpty();
                })
                .cutThePower();
    }

    @Test
    void aFullDiskDoesNotStopIt() throws IOException {
        new Mishap(
                        box -> settle(startTrial(box.boot())),
                        box -> assertThat(rollBack(box).text().contains("may be fetched again"))
                                .isEqualTo(box.power.isFull()),
                        (box, _) -> assertGood(settle(box), "1"))
                .fillTheDisk();
    }

    @Test
    void theScriptWaitsForTheAgentsLock(@TempDir Path folder) throws IOException {
        var file = folder.resolve("update.lock");
        var tryIt = List.of("flock", "--nonblock", file.toString(), "true");
        try (var _ = new Flock(file).take()) {
            assertThat(Programs.attempt(tryIt).status()).isEqualTo(1);
        }
        // It would wait for ever if the lock had stayed.
        Programs.output("flock", "--timeout", "60", file.toString(), "true");
    }
}
