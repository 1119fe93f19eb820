package onebit.os.release.gate;

/** One check of the gate. */
public record Row(String check, Result result, long seconds, String detail) {
    /** REC is a figure that was measured and has no limit. SKIP did not run, and fails the gate as FAIL does. */
    public enum Result {
        PASS,
        FAIL,
        SKIP,
        REC
    }

    record Finding(Result result, String detail) {
        static Finding judged(boolean good, String detail) {
            return new Finding(good ? Result.PASS : Result.FAIL, detail);
        }

        static Finding failed(String detail) {
            return new Finding(Result.FAIL, detail);
        }

        static Finding notRun(String why) {
            return new Finding(Result.SKIP, why);
        }
    }

    boolean countsAgainst() {
        return result != Result.PASS && result != Result.REC;
    }
}
