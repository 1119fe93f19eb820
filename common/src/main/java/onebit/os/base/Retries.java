package onebit.os.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The retry policy for all transfers. Backoff is tracked per server, not per request, so all threads back off together
 * and a dead server is detected only once. All times here are in milliseconds.
 */
public final class Retries {
    public static final Retries SHARED = new Retries(new SystemTime(), System.err::println);

    /** How long a transfer is retried without progress, once its server has answered. */
    static final Duration PATIENCE = Duration.ofMinutes(5);

    /** A host that has never answered is most likely mistyped, or the user is offline. They should hear so at once. */
    private static final long PATIENCE_BEFORE_ANY_ANSWER = 1_200;

    private static final long FIRST_PAUSE = 250;
    private static final long LONGEST_PAUSE = 60_000;
    /** A preferred source is worth this wait, so that one brief error does not send a download to a fallback. */
    private static final long SHORT_PAUSE = 2_000;

    interface Time {
        long now();

        void sleepUntil(long time) throws IOException;
    }

    /** One try with one source. */
    public interface Transfer<T> {
        /** {@code progress} takes the position that the transfer has reached. Each new maximum resets the timeout. */
        T from(URI source, LongConsumer progress) throws IOException;
    }

    private final Time time;
    private final Consumer<String> notices;
    private final Map<String, Host> hosts = new ConcurrentHashMap<>();

    Retries(Time time, Consumer<String> notices) {
        this.time = time;
        this.notices = notices;
    }

    /** Runs a transfer with one address until it works, or throws its last {@link HttpFault}. */
    public <T> T call(URI address, IOSupplier<T> transfer) throws IOException {
        try {
            return first(List.of(address), (_, _) -> transfer.get());
        } catch (NoSourceLeft e) {
            throw e.firstFault();
        }
    }

    /** Runs a transfer with the best source that works, or throws {@link NoSourceLeft}. */
    public <T> T first(List<URI> sources, Transfer<T> transfer) throws IOException {
        var left = new ArrayList<>(sources);
        var faults = new HashMap<URI, HttpFault>();
        var since = new AtomicLong(time.now());
        var furthest = new AtomicLong();
        while (!left.isEmpty()) {
            long began = time.now();
            var source = next(left, began);
            var host = hostOf(source);
            boolean mayAsk = host.takeTurn(began);
            if (mayAsk) {
                try {
                    var result = transfer.from(source, height -> {
                        if (height > furthest.getAndAccumulate(height, Math::max)) {
                            since.set(time.now());
                            host.worked(began);
                        }
                    });
                    host.worked(began);
                    return result;
                } catch (HttpFault.Refused e) {
                    host.worked(began);
                    faults.put(source, e);
                    left.remove(source);
                    continue;
                } catch (HttpFault e) {
                    host.failed(e, began, time.now());
                }
            }
            var hopeless = host.hopeless(since.get());
            if (hopeless != null) {
                faults.put(source, hopeless);
                left.remove(source);
            } else if (!mayAsk) {
                host.announce(began);
                // In steps, since another thread may find sooner that the host is back.
                time.sleepUntil(Math.min(host.notBefore(), began + 1_000));
            }
        }
        var inOrder = new LinkedHashMap<URI, HttpFault>();
        sources.forEach(source -> inOrder.put(source, requireNonNull(faults.get(source))));
        throw new NoSourceLeft(inOrder);
    }

    /**
     * For a long-running process that begins a new task, which must not fail for an earlier task's fault without a
     * try of its own. A pause that a server has asked for stays.
     */
    public void forgetFaults() {
        hosts.values().forEach(Host::forgetFault);
    }

    private URI next(List<URI> left, long now) {
        return left.stream()
                .filter(source -> hostOf(source).notBefore() <= now + SHORT_PAUSE)
                .findFirst()
                .orElseGet(() -> left.stream()
                        .min(Comparator.comparingLong(source -> hostOf(source).notBefore()))
                        .orElseThrow());
    }

    private Host hostOf(URI source) {
        return hosts.computeIfAbsent(
                source.getScheme() + "://" + source.getHost() + (source.getPort() < 0 ? "" : ":" + source.getPort()),
                Host::new);
    }

    private final class Host {
        private final String name;
        private boolean hasAnswered;
        private @Nullable HttpFault fault;
        private long faultTime;
        private int turnsSinceItWorked;
        private long pauseAfterFault;
        private long notBefore;
        private long announcedUntil;

        Host(String name) {
            this.name = name;
        }

        synchronized long notBefore() {
            return notBefore;
        }

        /** While a server is failing, only one thread may try it in each backoff interval. */
        synchronized boolean takeTurn(long now) {
            if (now < notBefore) {
                return false;
            }
            if (fault != null) {
                turnsSinceItWorked++;
                notBefore = now + Math.max(pause(), Math.min(pauseAfterFault, LONGEST_PAUSE));
            }
            return true;
        }

        synchronized void worked(long began) {
            hasAnswered = true;
            // A transfer that was under way before the fault says nothing about how the host is now.
            if (began >= faultTime) {
                clearFault();
            }
        }

        synchronized void forgetFault() {
            if (!(fault instanceof HttpFault.Unreachable unreachable && unreachable.retryAfter.isPositive())) {
                clearFault();
            }
        }

        private void clearFault() {
            fault = null;
            turnsSinceItWorked = 0;
            notBefore = 0;
        }

        synchronized void failed(HttpFault e, long began, long now) {
            fault = e;
            faultTime = now;
            long pause = LONGEST_PAUSE;
            if (e instanceof HttpFault.Unreachable unreachable) {
                hasAnswered |= unreachable.patience.isPresent();
                // Each try at a host that drops packets costs a whole time-out.
                if (hasAnswered || now - began < SHORT_PAUSE) {
                    pause = Math.max(pause(), unreachable.retryAfter.toMillis());
                }
            }
            notBefore = Math.max(notBefore, now + pause);
            // The random backoff that takeTurn() chose may be longer than this one.
            pauseAfterFault = notBefore - now;
        }

        /**
         * Returns the server's fault if a transfer whose last progress was at {@code since} should give up, because the
         * backoff would end after its timeout. Otherwise returns null.
         */
        synchronized @Nullable HttpFault hopeless(long since) {
            if (!(fault instanceof HttpFault.Unreachable unreachable)) {
                return fault;
            }
            long patience = hasAnswered ? unreachable.patience.orElse(PATIENCE).toMillis() : PATIENCE_BEFORE_ANY_ANSWER;
            return faultTime + pauseAfterFault > since + patience ? fault : null;
        }

        synchronized void announce(long now) {
            if (fault != null && notBefore - now > SHORT_PAUSE && now >= announcedUntil) {
                announcedUntil = notBefore;
                notices.accept("%s: %s; trying again in %d s".formatted(name, fault.why(), (notBefore - now) / 1_000));
            }
        }

        // Exponential backoff with jitter, so that clients which were refused together do not retry together.
        private long pause() {
            long pause = Math.min(LONGEST_PAUSE, FIRST_PAUSE << Math.min(turnsSinceItWorked, 16));
            return pause + ThreadLocalRandom.current().nextLong(pause / 4);
        }
    }

    /** Not the wall clock, which jumps when a host sets it. */
    private static final class SystemTime implements Time {
        private final long start = System.nanoTime();

        @Override
        public long now() {
            return (System.nanoTime() - start) / 1_000_000;
        }

        @Override
        public void sleepUntil(long time) throws IOException {
            try {
                Thread.sleep(Math.max(1, time - now()));
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted");
            }
        }
    }
}
