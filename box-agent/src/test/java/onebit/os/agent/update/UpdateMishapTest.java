package onebit.os.agent.update;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.api.JobRequest;
import onebit.os.api.UpdateRequest;
import onebit.os.channel.Channel;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each boot here also checks that its entry's slot holds that version. */
@Tag("slow")
class UpdateMishapTest extends UpdateCase {
    /** Whatever happened, the box tells the truth, and the next run of the timer with room brings the version. */
    private void assertArrives(TestBox box, Mishap.Told told, String version) throws IOException {
        if (box.image.version().equals(version)) {
            assertThat(box.machine.isOnTrial()).isTrue();
            return;
        }
        boolean waits = box.loader.fileNames().contains("1bit-os_" + version + "+2-0.efi");
        assertThat(status(box).pending().filter(version::equals).isPresent()).isEqualTo(waits);
        switch (told) {
            case DONE -> assertWaits(box, version);
            case FAILED -> assertNothingWaits(box);
            case NOTHING ->
                assertThat(box.agent.jobs.list())
                        .allMatch(
                                job -> job.state() == JobRequest.State.DONE && waits,
                                "a job that was written down is finished");
        }
    }

    @Test
    void fromTheChannel() throws IOException {
        var release = publisher.publish("2", "1");
        Files.delete(file(release, "verity.from-1.zst"));
        Files.delete(file(release, "efi.from-1.zst"));
        publisher.sign(release);
        new Mishap(box -> publisher.adopt(box).boot(), box -> box.call(UPDATE), (box, told) -> {
                    assertArrives(box, told, "2");
                    if (!box.machine.isOnTrial()) {
                        assertThat(stagedFiles(box)).isEmpty();
                    }
                })
                .atEveryStep();
    }

    @Test
    void fromAPush() throws IOException {
        publisher.make(TestPublisher.name("2"));
        new Mishap(
                        box -> publisher.adopt(box).boot(),
                        box -> publisher.push(box, "2", "verity", "root", "efi"),
                        (box, told) -> {
                            assertArrives(box, told, "2");
                            assertThat(stagedFiles(box)).noneMatch(name -> name.startsWith("."));
                        })
                .atEveryStep();
    }

    private Mishap withOneWaiting(IOConsumer<TestBox> action, Mishap.Check check) throws IOException {
        publisher.publish("2");
        return new Mishap(
                box -> {
                    publisher.point(Channel.STABLE, "2");
                    publisher.adopt(box).boot().call(UPDATE);
                },
                action,
                check);
    }

    /** Until its entry has gone, a power cut still starts the version, whole and on trial. */
    private static void assertGoneOrWhole(TestBox box, Mishap.Told told) throws IOException {
        if (told == Mishap.Told.DONE) {
            assertNothingWaits(box);
        } else if (box.image.version().equals("1")) {
            assertThat(status(box).pending().isPresent())
                    .isEqualTo(box.loader.fileNames().size() == 2);
        }
    }

    @Test
    void cancelling() throws IOException {
        withOneWaiting(box -> box.call(new UpdateRequest.Cancel()), UpdateMishapTest::assertGoneOrWhole)
                .atEveryStep();
    }

    @Test
    void theTimerAfterAWithdrawal() throws IOException {
        withOneWaiting(
                        box -> {
                            publisher.withdraw();
                            TestPublisher.runTimer(box);
                        },
                        (box, told) -> {
                            assertGoneOrWhole(box, told);
                            TestPublisher.runTimer(box);
                            assertThat(status(box).pending()).isEmpty();
                        })
                .atEveryStep();
    }

    @Test
    void theRestartInTheWindow() throws IOException {
        withOneWaiting(
                        box -> {
                            box.time.set(Instant.parse("2027-01-05T03:00:00Z"));
                            box.time.sleep(Restarter.QUIET);
                            box.agent.updates.restartIfDue();
                        },
                        (box, _) -> {
                            if (!box.machine.isOnTrial() && box.image.version().equals("1")) {
                                box.agent.updates.restartIfDue();
                                assertThat(box.systemd.log).contains("reboot");
                            }
                        })
                .atEveryStep();
    }
}
