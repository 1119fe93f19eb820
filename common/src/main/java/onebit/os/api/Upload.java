package onebit.os.api;

/** A request that is followed by this many bytes, once the agent has replied {@link Reply.Ready}. */
public interface Upload {
    long length();

    /** 0 for any other request. */
    static long lengthOf(Object request) {
        return request instanceof Upload upload ? upload.length() : 0;
    }
}
