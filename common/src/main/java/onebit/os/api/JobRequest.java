package onebit.os.api;

import java.util.List;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** Requests about jobs, whoever started them. */
public sealed interface JobRequest<R> extends Request<R> {
    enum State {
        RUNNING,
        DONE,
        FAILED;

        /** The lower-case name is also the value in JSON. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** {@code detail} is a running job's last step, or why a job failed. */
    record Summary(long id, String call, State state, String detail) {}

    @Call("job.list")
    record ListJobs() implements JobRequest<List<Summary>> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Sends the same replies as the request that started the job, from the job's first step. */
    @Call("job.follow")
    record Follow(long id) implements JobRequest<JsonNode> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }
}
