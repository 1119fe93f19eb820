package onebit.os.agent.tuning;

/** One prompt through one engine: how fast it was read, and what the model went on to say. */
public record Sample(double tokensPerSecond, String answer) {}
