package onebit.os.base;

/** The input was accepted, and the work did not succeed. */
public final class Failed extends Failure {
    public Failed(String problem, String fix) {
        super(problem, fix, null);
    }

    public Failed(String problem, String fix, Throwable cause) {
        super(problem, fix, cause);
    }

    @Override
    public int exitStatus() {
        return 1;
    }
}
