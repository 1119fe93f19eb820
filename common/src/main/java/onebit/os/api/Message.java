package onebit.os.api;

/** The result of a request that only has something to tell the operator. */
public record Message(String text) {}
