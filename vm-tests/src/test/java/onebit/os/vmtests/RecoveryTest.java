package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import onebit.os.base.Task;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The ways back that need no Java: from a runtime that does not start, a damaged root, and a broken agent. */
@LongTest
class RecoveryTest {
    private static final String FIRST = "2027.01";
    private static final String BROKEN = "2027.02";
    private static final String GOOD = "2027.03";

    @TempDir
    static Path work;

    private static Publisher publisher;
    private static Path broken;
    private static Path good;
    private static Vm vm;
    private static Operator owner;

    @BeforeAll
    static void bootWithAModel() throws IOException {
        publisher = new Publisher("recovery");
        publisher.release(publisher.project(), FIRST);
        var disk = Disks.writtenWithDd(publisher.project().image(), work.resolve("disk"), VmSpec.DISK_SIZE);
        // Every JVM reads this variable, and ends at an option that it does not know.
        broken = publisher.release(
                publisher
                        .withKeys(new TestProject("recovery-broken"))
                        .overlay(
                                "/etc/systemd/system.conf.d/java.conf",
                                "[Manager]\nDefaultEnvironment=JAVA_TOOL_OPTIONS=-XX:+NoSuchOption\n"),
                BROKEN);
        good = publisher.release(publisher.project(), GOOD);

        vm = SharedImage.boot(
                disk,
                spec -> spec.withDrives(new VmSpec.Drive(disk, VmSpec.Bus.NVME, "disk", 512))
                        .withFaultsAllowed());
        owner = new Operator(new Cli(work), vm);
        vm.awaitHealthy();
        owner.box("model", "add", Files.write(work.resolve("mine.gguf"), TestModels.shouting('z')))
                .succeeded();
    }

    @AfterAll
    static void stop() throws IOException {
        publisher.close();
        if (vm != null) {
            vm.close();
        }
    }

    private static void restartInto(Path release) throws IOException {
        owner.box("update", release).succeeded();
        owner.box("reboot").succeeded();
        vm.awaitRestart();
    }

    /** Returns the status. */
    private static String assertRuns(String version) throws IOException {
        vm.awaitHealthy();
        owner.awaitGood(version);
        assertThat(vm.api().ask("w")).isEqualTo("xyZ");
        return owner.box("status").succeeded().out();
    }

    @Test
    @Timeout(value = 90, unit = TimeUnit.MINUTES)
    void eachFailureInTurnEndsInAVersionThatWorks() throws IOException {
        aVersionWhoseRuntimeDoesNotStartLosesBothTriesLongBeforeTheDeadline();
        aClientThatRetriesThroughATrialGetsItsOwnModelAlone();
        aGoodVersionWhoseRootIsDamagedLaterGivesWayToTheOther();
        theNextUpdateWritesTheDamagedSlotAgain();
        rollbackWorksWhenTheAgentIsBroken();
    }

    private void aVersionWhoseRuntimeDoesNotStartLosesBothTriesLongBeforeTheDeadline() throws IOException {
        restartInto(broken);
        vm.awaitRestart();
        vm.awaitRestart();
        assertThat(assertRuns(FIRST)).contains("version " + BROKEN + " was rolled back: its agent did not start");
    }

    private void aClientThatRetriesThroughATrialGetsItsOwnModelAlone() throws IOException {
        restartInto(good);
        var over = new AtomicBoolean();
        var client = Task.start(() -> {
            var answers = new HashSet<String>();
            while (!over.get()) {
                try {
                    if (vm.api().health(Duration.ofSeconds(2)) != 0) {
                        answers.add(vm.api().ask("w"));
                    }
                } catch (IOException _) {
                    // It is still loading.
                }
                Task.sleep(Duration.ofMillis(500));
            }
            return answers;
        });
        try {
            assertRuns(GOOD);
        } finally {
            over.set(true);
        }
        assertThat(client.await()).containsExactly("xyZ");
        assertThat(vm.shell("journalctl -b -u 1bit-serve@probe; systemctl is-active 1bit-serve@probe || true"))
                .contains("Serving probe")
                .endsWith("inactive");
    }

    private void aGoodVersionWhoseRootIsDamagedLaterGivesWayToTheOther() throws IOException {
        owner.box("reboot").succeeded();
        vm.awaitRestart();
        vm.awaitHealthy();
        long sector = Long.parseLong(vm.shell("""
                bootctl set-default @current; test -e /efi/1bit/running || exit
                cat /sys/class/block/$(basename $(readlink -f /dev/disk/by-partlabel/root_%s))/start""".formatted(GOOD)));
        vm.powerOff();
        assertThat(Shared.judge(work, "mdir -b -i disk@@1M ::1bit"))
                .contains("machine-id")
                .doesNotContain("running");
        Shared.withRegion(vm.disk(), disk -> {
            disk.write(sector * 512 + 2000, "damage".getBytes(UTF_8));
            return disk;
        });

        vm.powerOn();
        vm.awaitRestart();
        vm.awaitLine("going back to the other version: the root on \\S+ is damaged");
        vm.awaitRestart();
        assertThat(assertRuns(FIRST)).contains("the root of version " + GOOD + " is damaged");
    }

    private void theNextUpdateWritesTheDamagedSlotAgain() throws IOException {
        restartInto(good);
        assertThat(assertRuns(GOOD)).doesNotContain("damaged");
    }

    private void rollbackWorksWhenTheAgentIsBroken() throws IOException {
        vm.shell("""
                bootctl set-default @current
                mount --bind /usr/bin/false /usr/libexec/1bit-os/box; systemctl stop 1bit-agent.service""");
        assertThat(owner.box("rollback").succeeded().out()).contains("Going back to version " + FIRST);
        vm.awaitRestart();
        assertThat(assertRuns(FIRST)).contains("version " + GOOD + " was rolled back: on request");
    }
}
