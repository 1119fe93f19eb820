package onebit.os.api;

/** A request that is followed by this many bytes, once the agent has replied {@link Reply.Ready}. */
public interface Upload {
    long length();

    /** Returns 0 for a request that is not an upload. */
    static long lengthOf(Object request) {
        return request instanceof Upload upload ? upload.length() : 0;
    }
}
