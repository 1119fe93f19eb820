package onebit.os.agent.keys;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import onebit.os.agent.machine.Time;

/** Rate-limits the answers to wrong keys. A source address gets a burst at once, and then one each second. */
final class WrongKeyLimiter {
    static final int AT_ONCE = 10;
    static final int MOST_SOURCES = 4096;

    /** How many guesses of one source may wait, so no wait is longer than this many seconds. */
    static final int MOST_WAITING = 5;

    /** How many guesses may wait in all. Each holds a connection, and valid keys need the rest. */
    private static final int MOST_HELD = 32;

    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final Time time;
    private final Semaphore held = new Semaphore(MOST_HELD);

    /** The uptime at which each source's guesses are all forgotten, with the least recent source first. */
    private final LinkedHashMap<String, Duration> forgotten = new LinkedHashMap<>(16, 0.75f, true);

    WrongKeyLimiter(Time time) {
        this.time = time;
    }

    /** Blocks until the wrong guess may be answered. */
    KeyVerdict.Refused slow(String address) throws IOException {
        var wait = turnOf(sourceOf(address));
        if (wait.isPresent() && !wait.orElseThrow().isPositive()) {
            return KeyVerdict.Refused.NO_KEY;
        }
        if (wait.isEmpty() || !held.tryAcquire()) {
            return KeyVerdict.Refused.TOO_MANY_GUESSES;
        }
        try {
            time.sleep(wait.orElseThrow());
            return KeyVerdict.Refused.NO_KEY;
        } finally {
            held.release();
        }
    }

    /** How long this guess must wait, or empty if too many of its source are waiting already. */
    private synchronized Optional<Duration> turnOf(String source) {
        var now = time.uptime();
        var earlier = forgotten.getOrDefault(source, now);
        var end = (earlier.compareTo(now) > 0 ? earlier : now).plus(INTERVAL);
        var wait = end.minus(now).minus(INTERVAL.multipliedBy(AT_ONCE));
        if (wait.compareTo(INTERVAL.multipliedBy(MOST_WAITING)) > 0) {
            return Optional.empty();
        }
        forgotten.put(source, end);
        if (forgotten.size() > MOST_SOURCES) {
            forgotten.pollFirstEntry();
        }
        return Optional.of(wait);
    }

    /** An IPv6 source is its /64, since a host can use any address in it. Invalid addresses share one source. */
    private static String sourceOf(String address) {
        try {
            var parsed = InetAddress.ofLiteral(address);
            return HexFormat.of().formatHex(parsed.getAddress(), 0, parsed instanceof Inet6Address ? 8 : 4);
        } catch (IllegalArgumentException _) {
            return "";
        }
    }
}
