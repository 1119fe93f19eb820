package onebit.os.agent.calls;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import onebit.os.agent.machine.Journal;
import onebit.os.api.JobRequest;
import onebit.os.api.Reply;
import onebit.os.base.Task;
import onebit.os.base.Text;
import org.jspecify.annotations.Nullable;

/** A job in memory, with its progress so far, for any number of followers. A slow follower never blocks the job. */
final class Job implements Context {
    final long id;
    final String call;
    private final boolean resumed;
    private final List<Reply> told = new ArrayList<>();
    private Reply.@Nullable Outcome outcome;

    Job(long id, String call, boolean resumed) {
        this.id = id;
        this.call = call;
        this.resumed = resumed;
    }

    @Override
    public synchronized void tell(Reply progress) {
        if (progress instanceof Reply.Step step) {
            Journal.info(step.text());
        }
        told.add(progress);
        notifyAll();
    }

    @Override
    public boolean isResumed() {
        return resumed;
    }

    synchronized Job end(Reply.Outcome outcome) {
        this.outcome = outcome;
        notifyAll();
        return this;
    }

    synchronized boolean isRunning() {
        return outcome == null;
    }

    Reply.Outcome follow(Consumer<Reply> follower) throws IOException {
        for (int index = 0; ; index++) {
            var reply = await(index);
            if (reply instanceof Reply.Outcome last) {
                return last;
            }
            follower.accept(reply);
        }
    }

    private synchronized Reply await(int index) throws IOException {
        try {
            while (index == told.size() && outcome == null) {
                wait();
            }
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
        return index < told.size() ? told.get(index) : requireNonNull(outcome);
    }

    synchronized JobRequest.Summary summary() {
        return switch (outcome) {
            case null -> new JobRequest.Summary(id, call, JobRequest.State.RUNNING, lastStep());
            case Reply.Result _ -> new JobRequest.Summary(id, call, JobRequest.State.DONE, "");
            case Reply.Problem problem -> new JobRequest.Summary(id, call, JobRequest.State.FAILED, problem.problem());
        };
    }

    private String lastStep() {
        return switch (told.isEmpty() ? null : told.getLast()) {
            case Reply.Step step -> step.text();
            case Reply.Bytes bytes ->
                "%s: %s of %s".formatted(bytes.what(), Text.size(bytes.done()), Text.size(bytes.total()));
            case null, default -> "";
        };
    }
}
