package onebit.os.agent.update;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.api.Reply;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateRequest.State;
import onebit.os.base.Task;
import onebit.os.channel.Channel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** What becomes of a version between its installing and its restart. The test box's clock starts at 12:00. */
class WaitingVersionTest extends UpdateCase {
    @BeforeEach
    void install() throws IOException {
        publisher.publish("2");
        TestPublisher.runTimer(box);
        assertWaits(box, "2");
    }

    private void window(String text) throws IOException {
        box.write("/var/lib/1bit/settings/reboot-window", text + "\n");
    }

    /** Lets the agent look twice a minute, and says whether it has restarted the box. */
    private boolean restartsWithin(int minutes) throws IOException {
        for (int look = 0; look < 2 * minutes && !box.systemd.log.contains("reboot"); look++) {
            box.time.sleep(Duration.ofSeconds(30));
            box.agent.updates.restartIfDue();
        }
        return box.systemd.log.contains("reboot");
    }

    @ParameterizedTest
    @org.junit.jupiter.params.provider.CsvSource({
        "12:20-12:21, UTC, 12:20",
        "23:00-12:30, UTC, 12:01",
        "00:00-24:00, UTC, 12:01",
        "13:10-13:20, Europe/Berlin, 12:10"
    })
    void anyWindowIsMet(String window, String zone, String restart) throws IOException {
        window(window);
        box.write("/var/lib/1bit/settings/time-zone", zone);
        assertThat(restartsWithin(30)).isTrue();
        assertThat(box.time.now()).isEqualTo("2027-01-04T" + restart + ":00Z");
        assertThat(box.systemd.log).contains("stop 1bit-proxy.service");
        assertThat(status(box).problems()).isEmpty();
    }

    @Test
    void theDefaultWindowIsAtNightAndNeverIsNever() throws IOException {
        box.time.set(Instant.parse("2027-01-05T02:50:00Z"));
        assertThat(restartsWithin(9)).isFalse();
        window("never");
        assertThat(restartsWithin(9)).isFalse();
        Files.delete(box.path("/var/lib/1bit/settings/reboot-window"));
        assertThat(restartsWithin(1)).isTrue();
    }

    @Test
    void itWaitsForARequestButNotPastTheWindow() throws IOException {
        window("12:00-12:10");
        box.engines.busy = true;
        assertThat(restartsWithin(10)).isFalse();
        box.engines.busy = false;
        assertThat(restartsWithin(5)).isFalse();
        window("12:00-13:00");
        assertThat(restartsWithin(1)).isTrue();
    }

    @Test
    void itWaitsForAnUploadAConfirmationAndTheGate() throws Exception {
        window("00:00-24:00");
        var bytes = new PipedOutputStream();
        var body = new PipedInputStream(bytes);
        var begun = new CountDownLatch(1);
        var upload = Task.start(() ->
                box.agent.dispatcher.answer(new UpdateRequest.Put("file", 1), Dispatcher.Caller.ROOT, new Context() {
                    @Override
                    public void tell(Reply progress) {}

                    @Override
                    public InputStream body() {
                        begun.countDown();
                        return body;
                    }
                }));
        begun.await();
        assertThat(restartsWithin(3)).isFalse();
        bytes.close();
        upload.await();

        box.write("/run/1bit/unconfirmed", "");
        assertThat(restartsWithin(3)).isFalse();
        Files.delete(box.path("/run/1bit/unconfirmed"));

        box.write("/run/lock/1bit-gpu.lock", "");
        var gate = new ProcessBuilder(
                        "flock", box.path("/run/lock/1bit-gpu.lock").toString(), "sh", "-c", "echo; cat")
                .start();
        try (var _ = gate.getOutputStream()) {
            assertThat(gate.getInputStream().read()).isEqualTo('\n');
            assertThat(restartsWithin(3)).isFalse();
        }
        gate.waitFor();

        box.agent.updates.restartIfDue();
        assertThat(box.systemd.log).as("in a gap between two measurements").doesNotContain("reboot");
        assertThat(restartsWithin(1)).isTrue();
    }

    @Test
    void aWithdrawnVersionGoesEvenOnAFullDisk() throws IOException {
        publisher.withdraw();
        box.power.fillAfter(0);
        box.time.sleep(Duration.ofHours(1));
        assertThat(TestPublisher.runTimer(box)).contains("withdrawn");
        assertNothingWaits(box);
        assertThat(status(box).channelRead()).contains("2027-01-04T13:00:00Z");
        assertThat(box.boot().image.version()).isEqualTo("1");
    }

    @Test
    void aSupersededVersionGoesEvenIfItsSuccessorCannotBeHad() throws IOException {
        publisher.point(Channel.STABLE, "3");
        assertThat(TestPublisher.runTimer(box)).contains("does not have version 3");
        assertNothingWaits(box);
    }

    @Test
    void theChannelIsReadOnceMoreBeforeTheRestart() throws IOException {
        window("00:00-24:00");
        publisher.withdraw();
        assertThat(restartsWithin(3)).isFalse();
        assertNothingWaits(box);

        publisher.publish("3");
        box.call(UPDATE);
        publisher.withdraw();
        assertThat(box.call(new UpdateRequest.Restart()).state()).isEqualTo(State.UNCHANGED);
        assertThat(box.systemd.log).doesNotContain("reboot");
        assertNothingWaits(box);
    }

    @Test
    void aServerThatIsDownDoesNotHoldUpTheRestart() throws IOException {
        window("00:00-24:00");
        publisher.server.statuses.add(503);
        assertThat(restartsWithin(2)).isTrue();
        assertThat(publisher.server.statuses).isEmpty();
    }

    @Test
    void aCancelledVersionComesBackOnlyOnRequest() throws IOException {
        assertThat(box.call(new UpdateRequest.Cancel()).text()).startsWith("Version 2 is removed");
        assertThat(TestPublisher.runTimer(box.boot())).contains("Version 2 was cancelled");
        assertNothingWaits(box);
        assertThat(box.call(new UpdateRequest.Cancel()).text()).startsWith("No update");

        box.call(UPDATE);
        assertWaits(box, "2");
    }

    @Test
    void cancellingEndsADownload() throws IOException {
        box.call(new UpdateRequest.Cancel());
        publisher.publish("3");
        // The first try at the channel fails, so the job is under way for a while before it fetches anything.
        publisher.server.requests.clear();
        publisher.server.statuses.add(503);
        box.agent.jobs.start(UPDATE);
        while (publisher.server.requests.isEmpty()) {
            Task.sleep(Duration.ofMillis(1));
        }
        box.call(new UpdateRequest.Cancel());

        box.awaitJobs();
        assertThat(TestPublisher.runTimer(box)).contains("Version 3 was cancelled");
        assertNothingWaits(box);
        assertThat(stagedFiles(box)).isEmpty();
    }

    @Test
    void aRestartThatTheLoaderDidNotCountIsNotRepeated() throws IOException {
        window("00:00-24:00");
        assertThat(restartsWithin(2)).isTrue();
        box.loader.defaultVersion = Optional.of("1");
        box.boot();

        assertThat(restartsWithin(5)).isFalse();
        assertThat(status(box).problems()).singleElement().asString().contains("has not counted a try of version 2");
        box.call(new UpdateRequest.Restart());
        assertThat(box.boot().image.version()).isEqualTo("2");
    }
}
