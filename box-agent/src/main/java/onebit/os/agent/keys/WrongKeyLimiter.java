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

/** Slows the answers to wrong keys. A source gets some at once, and then one each second. */
final class WrongKeyLimiter {
    static final int AT_ONCE = 10;
    static final int MOST_SOURCES = 4096;

    /** For each source, so that no wait is longer than this many seconds. */
    static final int MOST_WAITING = 5;

    /** For all sources. Each holds a connection, and the right keys need the rest. */
    private static final int MOST_HELD = 32;

    private static final Duration INTERVAL = Duration.ofSeconds(1);

    private final Time time;
    private final Semaphore held = new Semaphore(MOST_HELD);

    /** The uptime at which each source's guesses are all forgotten, with the least recent source first. */
    private final LinkedHashMap<String, Duration> forgotten = new LinkedHashMap<>(16, 0.75f, true);

    WrongKeyLimiter(Time time) {
        this.time = time;
    }

    /** Returns when the wrong guess may have its answer. */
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

    /** How long until then, or empty if too many are before it. */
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

    /** An IPv6 host can choose any address of its /64. All that is no address counts as one source. */
    private static String sourceOf(String address) {
        try {
            var parsed = InetAddress.ofLiteral(address);
            return HexFormat.of().formatHex(parsed.getAddress(), 0, parsed instanceof Inet6Address ? 8 : 4);
        } catch (IllegalArgumentException _) {
            return "";
        }
    }
}
