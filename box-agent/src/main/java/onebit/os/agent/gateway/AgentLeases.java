package onebit.os.agent.gateway;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.ObjIntConsumer;
import onebit.os.agent.calls.LocalClient;
import onebit.os.agent.loading.Demand;
import onebit.os.agent.loading.ModelFlag;
import onebit.os.agent.machine.RealTime;
import onebit.os.agent.machine.Time;
import onebit.os.api.ModelRequest;
import onebit.os.api.Request;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/** The gateway's end of the leases. A loaded model costs a few operations on files in /run, and needs no agent. */
public final class AgentLeases implements Leases {
    private static final Duration POLL = Duration.ofMillis(50);

    /** How long to wait for an engine that is already loading before asking the agent. */
    private static final Duration WITHOUT_AGENT = Duration.ofSeconds(5);

    /** How long to wait for an engine that is loading while the agent cannot be reached. */
    private static final Duration MOST_WITHOUT_AGENT = Duration.ofMinutes(15);

    private static final Duration BETWEEN_WAKINGS = Duration.ofMinutes(1);
    private static final int MOST_TRIES = 5;

    private final Path root;
    private final ObjIntConsumer<String> queue;
    private final Time time;
    private final Engines engines;
    private final IOConsumer<Request<?>> agent;
    private final Demand demand;
    private final Map<String, Model> models = new ConcurrentHashMap<>();
    private final AtomicLong nextWaking = new AtomicLong();

    /** What the gateway can see of the engines. */
    public interface Engines {
        /** The address of an engine that has answered in this run. It asks the engine nothing. */
        Optional<SocketAddress> knownReady(String model) throws IOException;

        boolean answers(String model) throws IOException;

        boolean isStarted(String model);
    }

    /** {@code root} is the root of the file system. {@code queue} gets 1 when a request begins to wait, and -1 after. */
    public AgentLeases(Path root, ObjIntConsumer<String> queue) throws IOException {
        this(root, queue, new RealTime(), new ReadyEngines(root), request -> LocalClient.call(root, request, _ -> {}));
    }

    public AgentLeases(
            Path root, ObjIntConsumer<String> queue, Time time, Engines engines, IOConsumer<Request<?>> agent)
            throws IOException {
        this.root = root;
        this.queue = queue;
        this.time = time;
        this.engines = engines;
        this.agent = agent;
        demand = new Demand(root);
        demand.clear();
    }

    @Override
    public Lease acquire(String name, BooleanSupplier clientGone) throws IOException {
        keepAgentAwake();
        var model = models.computeIfAbsent(name, Model::new);
        var lease = model.take();
        return lease == null ? model.await(clientGone) : lease;
    }

    @Override
    public boolean isUnloadedOnPurpose(String model) {
        return ModelFlag.UNLOADED.isOn(root, model);
    }

    // The agent watches for hung engines, but starts only on demand. The delay before waking it leaves the CPU free for
    // the first answer after a boot.
    private void keepAgentAwake() {
        long now = time.uptime().toNanos();
        long due = nextWaking.get();
        if (now >= due && nextWaking.compareAndSet(due, now + BETWEEN_WAKINGS.toNanos())) {
            Task.start(() -> {
                Task.sleep(WITHOUT_AGENT);
                return tell(new ModelRequest.Watch(Optional.empty()));
            });
        }
    }

    private boolean tell(Request<?> request) throws IOException {
        agent.accept(request);
        return true;
    }

    private final class Model {
        private final String name;
        private final AtomicBoolean beingExamined = new AtomicBoolean();
        private volatile boolean wasReady;
        private int leases;
        private int waiters;
        private @Nullable Task<Boolean> arrival;

        Model(String name) {
            this.name = name;
        }

        @Nullable
        Lease take() throws IOException {
            // Check before marking the model busy, or requests for a closed model would keep it looking busy.
            if (!wasReady && ready().isEmpty()) {
                return null;
            }
            begin();
            var address = Optional.<SocketAddress>empty();
            try {
                // Only this second check is reliable, since the agent can now see the lease.
                address = ready();
                wasReady = address.isPresent();
                return address.isPresent() ? new Held(this, address.get()) : null;
            } finally {
                if (address.isEmpty()) {
                    end();
                }
            }
        }

        private Optional<SocketAddress> ready() throws IOException {
            return isClosed() ? Optional.empty() : engines.knownReady(name);
        }

        private boolean isClosed() {
            return ModelFlag.CLOSED.isOn(root, name);
        }

        private synchronized void begin() throws IOException {
            if (leases == 0) {
                demand.markBusy(name);
            }
            leases++;
        }

        synchronized void end() throws IOException {
            if (--leases == 0) {
                demand.markIdle(name, time.uptime());
            }
        }

        Lease await(BooleanSupplier clientGone) throws IOException {
            join();
            try {
                for (int tries = 0; tries < MOST_TRIES; tries++) {
                    var task = arrival();
                    while (!task.finishesWithin(POLL)) {
                        if (clientGone.getAsBoolean()) {
                            throw new IOException("the client disconnected");
                        }
                    }
                    task.await();
                    var lease = take();
                    if (lease != null) {
                        return lease;
                    }
                }
                throw new TryLater(
                        "the engine of %s does not answer".formatted(name), "`1bit-os box HOST status` says more");
            } finally {
                leave();
            }
        }

        private synchronized void join() throws IOException {
            if (waiters == 0) {
                demand.markWanted(name, true);
            }
            waiters++;
            queue.accept(name, 1);
        }

        private synchronized void leave() throws IOException {
            queue.accept(name, -1);
            if (--waiters == 0) {
                demand.markWanted(name, false);
            }
        }

        private synchronized boolean hasWaiters() {
            return waiters > 0;
        }

        /** All requests that wait for this model share one call to the agent. */
        private synchronized Task<Boolean> arrival() throws IOException {
            if (arrival == null || arrival.finishesWithin(Duration.ZERO)) {
                arrival = Task.start(this::bring);
            }
            return arrival;
        }

        private boolean bring() throws IOException {
            if (watchLoading(WITHOUT_AGENT)) {
                return true;
            }
            var answer = Task.start(() -> tell(new ModelRequest.Want(name)));
            // The agent may be busy with another model while this one comes up by itself.
            while (!answer.finishesWithin(POLL.multipliedBy(4))) {
                if (isUp()) {
                    return true;
                }
            }
            try {
                answer.await();
            } catch (IOException _) {
                if (!watchLoading(MOST_WITHOUT_AGENT)) {
                    throw new TryLater(
                            "%s is not loaded, and the agent that loads it does not answer".formatted(name),
                            "try again; `1bit-os box HOST logs -u 1bit-agent` says more");
                }
            }
            return isUp();
        }

        private boolean watchLoading(Duration patience) throws IOException {
            var deadline = time.uptime().plus(patience);
            while (!isUp()) {
                if (isClosed()
                        || !engines.isStarted(name)
                        || !hasWaiters()
                        || time.uptime().compareTo(deadline) > 0) {
                    return false;
                }
                Task.sleep(POLL);
            }
            return true;
        }

        private boolean isUp() throws IOException {
            return !isClosed() && engines.answers(name);
        }

        void suspect() {
            if (beingExamined.compareAndSet(false, true)) {
                Task.start(() -> {
                    try {
                        return tell(new ModelRequest.Watch(Optional.of(name)));
                    } finally {
                        beingExamined.set(false);
                    }
                });
            }
        }
    }

    private static final class Held implements Lease {
        private final Model model;
        private final SocketAddress address;
        private final AtomicBoolean closed = new AtomicBoolean();

        Held(Model model, SocketAddress address) {
            this.model = model;
            this.address = address;
        }

        @Override
        public SocketAddress address() {
            return address;
        }

        @Override
        public void suspect() {
            model.suspect();
        }

        @Override
        public void close() throws IOException {
            if (closed.compareAndSet(false, true)) {
                model.end();
            }
        }
    }
}
