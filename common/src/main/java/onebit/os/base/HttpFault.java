package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Why a request got no good answer. Errors of the local disk are never of this kind. */
public abstract sealed class HttpFault extends IOException {
    private HttpFault(String why, @Nullable Throwable cause) {
        super(why, cause);
    }

    public String why() {
        return requireNonNull(getMessage());
    }

    /** The message for a user who gave this address. */
    public Failure asFailure(URI address) {
        var what = Http.shown(address) + ": " + why();
        return switch (this) {
            case Refused _ ->
                new BadInput("cannot get " + what, "check the address, and whether it needs a token", this);
            case Blocked blocked -> new Failed("cannot get " + what, blocked.fix(), this);
            case Unreachable _ ->
                new TryLater("cannot reach " + what, "check the network, or try again later").causedBy(Cause.NETWORK);
        };
    }

    /** The server answered, and asking again will not change its answer. */
    public static final class Refused extends HttpFault {
        private final int status;

        Refused(int status, String why) {
            super(why, null);
            this.status = status;
        }

        /** 200 when it was the content that was wrong, and 0 when no request could be made. */
        public int status() {
            return status;
        }
    }

    /** A failure that needs the user to act: for example, the server blocks this network, or is not trusted. */
    public static final class Blocked extends HttpFault {
        private final String fix;

        Blocked(String why, String fix) {
            super(why, null);
            this.fix = fix;
        }

        public String fix() {
            return fix;
        }
    }

    /** A network or server failure that may be temporary. */
    public static final class Unreachable extends HttpFault {
        final Duration retryAfter;
        /** How long to keep retrying. It is empty if the server did not answer. */
        final Optional<Duration> patience;

        Unreachable(String why, Throwable cause) {
            super(why, cause);
            retryAfter = Duration.ZERO;
            patience = Optional.empty();
        }

        /** For a server that answered: pause for {@code retryAfter}, and keep retrying for up to {@code patience}. */
        public Unreachable(String why, Duration retryAfter, Duration patience) {
            super(why, null);
            this.retryAfter = retryAfter;
            this.patience = Optional.of(patience);
        }
    }
}
