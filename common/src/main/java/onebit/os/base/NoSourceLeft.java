package onebit.os.base;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URI;
import java.util.HashSet;
import java.util.SequencedMap;
import java.util.stream.Stream;

/** Every source of a transfer has failed. */
public final class NoSourceLeft extends IOException {
    private final transient SequencedMap<URI, HttpFault> faults;

    /** Each source's last fault, in the order of the sources. */
    NoSourceLeft(SequencedMap<URI, HttpFault> faults) {
        this.faults = faults;
    }

    public HttpFault firstFault() {
        return faults.sequencedValues().getFirst();
    }

    public boolean allRefused() {
        return faults.values().stream().allMatch(HttpFault.Refused.class::isInstance);
    }

    /** {@code ifMissing} is the advice to show when a server answers, but lacks the file or has different contents. */
    public Failure asFailure(String wanted, String ifMissing) {
        // The addresses on one host share its fault, and one line is enough for them.
        var told = new HashSet<HttpFault>();
        var problem = "cannot get %s:%s"
                .formatted(
                        wanted,
                        faults.entrySet().stream()
                                .filter(entry -> told.add(entry.getValue()))
                                .map(entry -> "\n    %s: %s"
                                        .formatted(
                                                Http.shown(entry.getKey()),
                                                entry.getValue().why()))
                                .collect(joining()));
        boolean wrongBytes = any(HttpFault.Refused.class).anyMatch(refused -> refused.status() == 200);
        boolean mayPass = any(HttpFault.Unreachable.class).findAny().isPresent() && !wrongBytes;
        boolean missing = any(HttpFault.Refused.class).anyMatch(refused -> refused.status() != 0);
        var fix = Stream.of(
                        mayPass
                                ? Stream.of("check the network and run the command again, which keeps what it has")
                                : Stream.<String>of(),
                        missing || allRefused() ? Stream.of(ifMissing) : Stream.<String>of(),
                        any(HttpFault.Blocked.class).map(HttpFault.Blocked::fix))
                .flatMap(advice -> advice)
                .distinct()
                .collect(joining("\n   or: "));
        return mayPass
                ? new TryLater(problem, fix).causedBy(Cause.NETWORK)
                : new Failed(problem, fix, this).causedBy(wrongBytes ? Cause.PIN_MISMATCH : Cause.UNKNOWN);
    }

    private <T extends HttpFault> Stream<T> any(Class<T> kind) {
        return faults.values().stream().filter(kind::isInstance).map(kind::cast);
    }
}
