package onebit.os.base;

/** A temporary failure, such as a server that is down. */
public final class TryLater extends Failure {
    public TryLater(String problem, String fix) {
        super(problem, fix, null);
    }

    @Override
    public int exitStatus() {
        return 75;
    }
}
