package onebit.os.api;

/** Requests about which version boots. */
public sealed interface BootRequest extends Request<Message> {
    /**
     * For 1bit-verdict.service: judges a version on trial, or records how the last trial ended. It is not a job, since
     * the next boot may be another version's.
     */
    @Call("boot.verdict")
    record Verdict() implements BootRequest {}

    /** Restarts into the previous version, and marks the running one as refused. */
    @Call("boot.rollback")
    record RollBack() implements BootRequest {
        /** The advice in the error message when the box has no previous version. */
        public static final String ONLY_AFTER_AN_UPDATE =
                "a box can go back only once after an update; nothing was changed";

        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }
}
