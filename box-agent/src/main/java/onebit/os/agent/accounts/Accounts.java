package onebit.os.agent.accounts;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Where the gateway reports what happens, for `usage` and /metrics. It never gets a prompt or an answer. */
public interface Accounts {
    /**
     * A request that has ended.
     *
     * @param key the key's name, or empty if the request had no right one
     * @param model the model that answered, or empty if the request reached none
     * @param route one of the few known paths, or "other"
     * @param status HTTP's, or 499 if the client went away first
     * @param firstToken from the request's arrival, for a stream
     */
    record Finished(
            String key,
            String model,
            String route,
            int status,
            long inputTokens,
            long outputTokens,
            Optional<Duration> firstToken,
            Duration whole) {}

    void finished(Finished request) throws IOException;

    /** By 1 when a request begins to wait for a model, and by -1 when its wait ends. */
    void queueChanged(String model, int by);
}
