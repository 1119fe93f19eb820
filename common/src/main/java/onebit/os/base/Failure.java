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
        for (var link = thrown; link != null; link = link.getCause()) {
            if (link instanceof Failure failure) {
                return failure.kind;
            } else if (link instanceof HttpFault.Unreachable) {
                return Cause.NETWORK;
            } else if (link instanceof IOException e && IoErrors.isDiskFull(e)) {
                return Cause.DISK_FULL;
            }
        }
        return Cause.UNKNOWN;
    }

    /** Sets the cause at the throw site. By default, it is the cause of the wrapped exception. */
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
