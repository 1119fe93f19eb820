package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import onebit.os.base.Failure;
import org.apache.commons.io.function.IOConsumer;

/**
 * Runs one action again and again on fresh boxes, with a mishap at each of its steps in turn, and last with none.
 *
 * @param setUp prepares a box that is off, and boots it
 * @param check gets a box on which every job has ended
 */
public record Mishap(IOConsumer<TestBox> setUp, IOConsumer<TestBox> action, Check check) {
    /** What the operator was told. */
    public enum Told {
        DONE,
        FAILED,
        NOTHING
    }

    public interface Check {
        void accept(TestBox box, Told told) throws IOException;
    }

    public void atEveryStep() throws IOException {
        cutThePower();
        killTheAgent();
        fillTheDisk();
    }

    public void cutThePower() throws IOException {
        interrupt("a power cut", TestBox::boot);
    }

    public void killTheAgent() throws IOException {
        interrupt("the agent's death", TestBox::restartAgent);
    }

    private void interrupt(String mishap, IOConsumer<TestBox> restart) throws IOException {
        for (int steps = 0; ; steps++) {
            try (var box = new TestBox()) {
                setUp.accept(box);
                box.awaitJobs().power.cutAfter(steps);
                var told = act(box);
                boolean happened = box.power.isCut();
                restart.accept(box);
                judge(box, told, "%s at step %d, %s".formatted(mishap, steps, box.power.where()));
                if (!happened) {
                    assertThat(steps).as("the action's steps").isPositive();
                    return;
                }
            }
        }
    }

    /** Checks three times: while the disk is full, after a restart with it still full, and after one with room. */
    public void fillTheDisk() throws IOException {
        for (int writes = 0; ; writes++) {
            try (var box = new TestBox()) {
                setUp.accept(box);
                box.awaitJobs().power.fillAfter(writes);
                var told = act(box);
                if (!box.power.isFull()) {
                    return;
                }
                var mishap = "a full disk at write %d, %s".formatted(writes, box.power.where());
                judge(box, told, mishap);
                judge(box.boot(), told, mishap + ", and a restart");
                box.power.makeRoom();
                judge(box.boot(), told, mishap + ", and a restart with room");
            }
        }
    }

    private Told act(TestBox box) throws IOException {
        try {
            action.accept(box);
            return Told.DONE;
        } catch (Power.Cut _) {
            return Told.NOTHING;
        } catch (Failure e) {
            assertThat(e.problem()).doesNotContain("has a bug");
            return Told.FAILED;
        } finally {
            box.awaitJobs();
        }
    }

    private void judge(TestBox box, Told told, String mishap) throws IOException {
        try {
            check.accept(box.awaitJobs(), told);
        } catch (AssertionError | Failure | IOException e) {
            throw new AssertionError(
                    "after %s, with the operator told %s: %s".formatted(mishap, told, e.getMessage()), e);
        }
    }
}
