package onebit.os.agent.calls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.Power;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.JobRequest;
import onebit.os.api.Message;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.SystemRequest;
import onebit.os.api.Wire;
import onebit.os.base.Io;
import onebit.os.base.TryLater;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Any request can run as a job, so these give the handler of a plain one the work that they need. */
class JobsTest {
    private static final Request<Message> WORK = new SystemRequest.PowerOff();

    private static TestBox working(TestBox box, Routes.Handler<SystemRequest.PowerOff, Message> work)
            throws IOException {
        box.onAgent.add(agent -> agent.routes.on(SystemRequest.PowerOff.class, work));
        return box.boot();
    }

    private static JsonNode run(TestBox box) {
        return Wire.resultOf(new JobRequest.Follow(0), outcome(box));
    }

    private static Reply.Outcome outcome(TestBox box) {
        try {
            var outcome = box.agent.jobs.run(WORK, box.told::add);
            box.power.requireOn();
            return outcome;
        } catch (IOException e) {
            return Routes.problemOf(e);
        }
    }

    @Test
    void aJobThatWasAnnouncedEndsWhateverHappens() throws IOException {
        new Mishap(
                        box -> working(box, (_, _) -> {
                            DurableFiles.write(box.machine.state("first"), "1", DurableFiles.PUBLIC);
                            DurableFiles.write(box.machine.state("second"), "2", DurableFiles.PUBLIC);
                            return new Message("both");
                        }),
                        JobsTest::run,
                        (box, told) -> {
                            var jobs = box.call(new JobRequest.ListJobs());
                            boolean finished = Files.exists(box.path("/var/lib/1bit/second"));
                            assertThat(Io.list(box.path("/var/lib/1bit/jobs/running")))
                                    .isEmpty();
                            assertThat(jobs)
                                    .allMatch(job -> job.state()
                                            == (finished ? JobRequest.State.DONE : JobRequest.State.FAILED));
                            if (told == Mishap.Told.NOTHING && box.told.contains(new Reply.Started(1))) {
                                assertThat(box.call(new JobRequest.Follow(1))
                                                .get("text")
                                                .asString())
                                        .isEqualTo("both");
                            } else if (told != Mishap.Told.NOTHING) {
                                assertThat(finished).isEqualTo(told == Mishap.Told.DONE);
                            }
                        })
                .atEveryStep();
    }

    @Test
    void aSecondClientSeesEveryStepAndTheReasonOutlivesARestart() throws IOException {
        try (var box = working(new TestBox(), (_, context) -> {
            context.step("one");
            context.step("two");
            throw new TryLater("the server is down", "wait");
        })) {
            long id = box.agent.jobs.start(WORK);
            assertThatThrownBy(() -> box.call(new JobRequest.Follow(id))).hasMessage("the server is down");
            assertThat(box.told).containsExactly(new Reply.Step("one"), new Reply.Step("two"));
            box.boot();
            assertThatThrownBy(() -> box.call(new JobRequest.Follow(id)))
                    .isInstanceOf(TryLater.class)
                    .hasMessage("the server is down");
        }
    }

    private static TestBox crashing(TestBox box, AtomicInteger starts) throws IOException {
        working(box, (_, _) -> {
            starts.incrementAndGet();
            box.power.cutNow();
            box.power.requireOn();
            return new Message("never");
        });
        box.agent.jobs.start(WORK);
        return box.awaitJobs();
    }

    @Test
    void aJobThatTakesTheBoxDownIsGivenUp() throws IOException {
        var starts = new AtomicInteger();
        try (var box = crashing(new TestBox(), starts)) {
            for (int boot = 0; boot < Jobs.MAX_STARTS + 2; boot++) {
                try {
                    box.boot().awaitJobs();
                } catch (Power.Cut _) {
                    // The job was quicker than the rest of the agent's start.
                }
            }
            assertThat(starts).hasValue(Jobs.MAX_STARTS);
            assertThatThrownBy(() -> box.call(new JobRequest.Follow(1))).hasMessageContaining("cut off");
        }
    }

    @Test
    void anotherVersionDoesNotTakeUpAJob() throws IOException {
        var starts = new AtomicInteger();
        try (var box = crashing(new TestBox(), starts)) {
            var file = box.path("/var/lib/1bit/jobs/running/1.json");
            Files.writeString(file, Files.readString(file).replace("\"version\": \"1\"", "\"version\": \"0.9\""));
            box.boot().awaitJobs();
            assertThat(starts).hasValue(1);
            assertThatThrownBy(() -> box.call(new JobRequest.Follow(1))).hasMessageContaining("from version 0.9 to 1");
        }
    }

    @Test
    void damagedFilesDoNotKeepTheAgentFromStartingAndOldJobsAreForgotten() throws IOException {
        try (var box = new TestBox()) {
            box.write("/var/lib/1bit/jobs/running/7.json", "{\"vers");
            box.write("/var/lib/1bit/jobs/ended/notes.txt", "");
            working(box, (_, _) -> new Message("done"));
            for (int job = 0; job < 60; job++) {
                run(box);
            }
            assertThat(box.call(new JobRequest.ListJobs()))
                    .hasSizeBetween(50, 51)
                    .last()
                    .matches(job -> job.id() == 60);
            assertThat(Io.list(box.path("/var/lib/1bit/jobs/ended"))).hasSizeBetween(50, 51);
        }
    }
}
