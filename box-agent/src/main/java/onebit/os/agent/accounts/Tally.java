package onebit.os.agent.accounts;

/** {@code failed} counts those of the requests that got an error or were broken off. */
record Tally(long requests, long failed, long inputTokens, long outputTokens) {
    Tally plus(Tally other) {
        return new Tally(
                requests + other.requests,
                failed + other.failed,
                inputTokens + other.inputTokens,
                outputTokens + other.outputTokens);
    }
}
