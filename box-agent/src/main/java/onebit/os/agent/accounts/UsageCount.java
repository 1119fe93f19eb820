package onebit.os.agent.accounts;

/** {@code failed} counts those of the requests that got an error or were broken off. */
record UsageCount(long requests, long failed, long inputTokens, long outputTokens) {
    UsageCount plus(UsageCount other) {
        return new UsageCount(
                requests + other.requests,
                failed + other.failed,
                inputTokens + other.inputTokens,
                outputTokens + other.outputTokens);
    }
}
