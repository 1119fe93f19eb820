package onebit.os.agent.calls;

import java.io.IOException;
import java.util.List;
import java.util.TreeMap;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.api.JobRequest;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.base.Task;
import onebit.os.base.TryLater;

/** Runs long work independently of any client. Each job ends as done or failed with a reason, even after power cuts. */
public final class Jobs {
    /** Limits retries, so that a job that crashes the agent or the box cannot do so for ever. */
    static final int MAX_STARTS = 5;

    static final int MAX_RUNNING = 32;
    private static final int KEPT = 50;

    private final Routes routes;
    private final JobFiles files;
    private final String version;
    private final TreeMap<Long, Job> jobs = new TreeMap<>();

    public Jobs(Machine machine, Routes routes) {
        this.routes = routes;
        this.files = new JobFiles(machine);
        this.version = machine.image().version();
        routes.on(JobRequest.ListJobs.class, (_, _) -> list());
        routes.on(
                JobRequest.Follow.class,
                (request, context) -> Wire.resultOf(request, find(request.id()).follow(context::tell)));
    }

    /** Loads the jobs of an earlier run of the agent, and resumes the unfinished ones. */
    public synchronized void resume() throws IOException {
        var ended = files.ended();
        ended.forEach((id, job) -> jobs.put(id, new Job(id, job.call(), false).end(job.outcome())));
        for (var entry : files.running().entrySet()) {
            long id = entry.getKey();
            if (ended.containsKey(id)) {
                record(id, ended.get(id));
            } else {
                resume(id, entry.getValue());
            }
        }
    }

    private void resume(long id, JobFiles.Running stored) {
        var job = new Job(id, stored.request().path("call").asString(""), true);
        jobs.put(id, job);
        try {
            // The other slot's version may have run in between, and the operator may have done other things there.
            if (!stored.version().equals(version)) {
                throw new Failed(
                        "the box changed from version %s to %s before this had finished"
                                .formatted(stored.version(), version),
                        "run the command again");
            }
            if (stored.starts() >= MAX_STARTS) {
                throw new Failed(
                        "this was cut off %d times by a crash or a restart".formatted(MAX_STARTS),
                        "see `1bit-os box HOST logs -b -1`, and run the command again");
            }
            var request = Wire.decode(stored.request());
            files.write(id, new JobFiles.Running(version, stored.starts() + 1, stored.request()));
            launch(job, request);
        } catch (Failure | IOException e) {
            end(job, Routes.problemOf(e));
        }
    }

    /** Starts a job that nobody follows, and returns its id. */
    public synchronized long start(Request<?> request) throws IOException {
        if (running().size() >= MAX_RUNNING) {
            throw new TryLater(
                    "the box is running %d jobs already".formatted(MAX_RUNNING),
                    "wait for one; `1bit-os box HOST jobs` lists them");
        }
        var job = new Job(
                jobs.isEmpty() ? 1 : jobs.lastKey() + 1, Wire.callOf(request).value(), false);
        files.write(job.id, new JobFiles.Running(version, 1, Wire.encode(request)));
        jobs.put(job.id, job);
        launch(job, request);
        forgetOldest();
        return job.id;
    }

    /** Starts a job and follows it to its end. */
    Reply.Outcome run(Request<?> request, Context client) throws IOException {
        long id = start(request);
        client.tell(new Reply.Started(id));
        return find(id).follow(client::tell);
    }

    public synchronized List<JobRequest.Summary> list() {
        return jobs.values().stream().map(Job::summary).toList();
    }

    public List<JobRequest.Summary> running() {
        return list().stream()
                .filter(job -> job.state() == JobRequest.State.RUNNING)
                .toList();
    }

    private synchronized Job find(long id) {
        var job = jobs.get(id);
        if (job == null) {
            throw new BadInput("the box has no record of job " + id, "`1bit-os box HOST jobs` lists the last " + KEPT);
        }
        return job;
    }

    private void launch(Job job, Request<?> request) {
        Task.start(() -> {
            try {
                end(job, routes.run(request, job));
            } finally {
                // After a java.lang.Error the job's file stays, so the agent resumes the job at its next start.
                if (job.isRunning()) {
                    job.end(new Reply.Problem(
                            Reply.Kind.TRY_LATER,
                            "the agent stopped in the middle of this",
                            "`1bit-os box HOST jobs` shows how it ends"));
                }
            }
            return job;
        });
    }

    private void end(Job job, Reply.Outcome outcome) {
        if (outcome instanceof Reply.Problem problem) {
            Journal.error("Job %d, %s, failed: %s".formatted(job.id, job.call, problem.problem()));
        }
        record(job.id, new JobFiles.Ended(job.call, outcome));
        job.end(outcome);
    }

    private void record(long id, JobFiles.Ended ended) {
        try {
            files.end(id, ended);
        } catch (IOException e) {
            Journal.error("The end of job %d could not be stored: %s".formatted(id, IoErrors.reason(e)));
        }
    }

    private void forgetOldest() throws IOException {
        var ended = jobs.values().stream().filter(job -> !job.isRunning()).toList();
        for (var job : ended.subList(0, Math.max(0, ended.size() - KEPT))) {
            files.forget(job.id);
            jobs.remove(job.id);
        }
    }
}
