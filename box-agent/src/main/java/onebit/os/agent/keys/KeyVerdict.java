package onebit.os.agent.keys;

/** What the key of a request allows. */
public sealed interface KeyVerdict {
    /** {@code key} is the key's name. */
    record Caller(String key, boolean admin) implements KeyVerdict {
        /** Someone who has come with a one-time code, and no key. */
        public static final Caller VISITOR = new Caller("", false);
    }

    enum Refused implements KeyVerdict {
        /** It has no key or a wrong one, which is 401. */
        NO_KEY,

        /** The key is wrong, and too many wrong guesses are already being delayed, so it gets 429 at once. */
        TOO_MANY_GUESSES
    }
}
