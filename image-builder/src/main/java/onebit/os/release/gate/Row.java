package onebit.os.release.gate;

/** One check of the gate. */
public record Row(String check, Result result, long seconds, String detail) {
    /**
     * WARN is a wrong answer that the base shares, and REC a recorded value with no threshold; neither fails the gate.
     * SKIP did not run, and fails it as FAIL does.
     */
    public enum Result {
        PASS,
        WARN,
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
        return result == Result.FAIL || result == Result.SKIP;
    }
}
