package onebit.os.base;

/** The user's command or one of their files is wrong. */
public final class BadInput extends Failure {
    public BadInput(String problem, String fix) {
        super(problem, fix, null);
    }

    public BadInput(String problem, String fix, Throwable cause) {
        super(problem, fix, cause);
    }

    /** Returns the same error, prefixed with a location such as FILE:LINE. */
    public BadInput at(String where) {
        return new BadInput(where + ": " + problem(), fix(), this);
    }

    @Override
    public int exitStatus() {
        return 2;
    }
}
