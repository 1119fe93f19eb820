package onebit.os.base;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** An expected failure: what went wrong and what to do about it. It is printed without a stack trace. */
public abstract sealed class Failure extends RuntimeException permits BadInput, Failed, TryLater {
    private final String fix;

    Failure(String problem, String fix, @Nullable Throwable cause) {
        super(problem, cause);
        this.fix = fix;
    }

    public String problem() {
        return requireNonNull(getMessage());
    }

    public String fix() {
        return fix;
    }

    public abstract int exitStatus();
}
