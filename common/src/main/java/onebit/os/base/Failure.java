package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An expected failure: what went wrong and what to do about it. It is printed without a stack trace. */
public abstract sealed class Failure extends RuntimeException permits BadInput, Failed, TryLater {
    private final String fix;
    private Cause kind;

    Failure(String problem, String fix, @Nullable Throwable cause) {
        super(problem, cause);
        this.fix = fix;
        this.kind = causeOf(cause);
    }

    /** The cause that an exception shows, by itself or by one that it wraps. */
    public static Cause causeOf(@Nullable Throwable thrown) {
        return switch (thrown) {
            case null -> Cause.UNKNOWN;
            case Failure failure -> failure.kind;
            case HttpFault.Unreachable _ -> Cause.NETWORK;
            case IOException e when IoErrors.isDiskFull(e) -> Cause.DISK_FULL;
            default -> causeOf(thrown.getCause());
        };
    }

    /** Sets the cause, where it is thrown. Without this, it has that of the exception which it wraps. */
    public Failure causedBy(Cause cause) {
        kind = cause;
        return this;
    }

    public String problem() {
        return requireNonNull(getMessage());
    }

    public String fix() {
        return fix;
    }

    public abstract int exitStatus();
}
