package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.gateway.AgentLeases;
import onebit.os.agent.gateway.Leases;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.Io;
import onebit.os.base.Task;
import org.apache.commons.io.function.IOSupplier;

/** The gateway's real end of the leases, on a test box that is on. Making one is like starting the gateway. */
public final class TestLeases {
    public final Leases leases;

    /** The requests that wait, and the calls that the agent has not answered yet. */
    public final AtomicInteger waiting = new AtomicInteger();

    public final AtomicInteger calls = new AtomicInteger();
    public volatile boolean agentIsDown;

    private final TestBox box;

    public TestLeases(TestBox box) throws IOException {
        this.box = box;
        Io.deleteTree(box.path("/run/1bit-gateway"));
        Files.createDirectories(box.path("/run/1bit-gateway"));
        var engines = new AgentLeases.Engines() {
            @Override
            public Optional<SocketAddress> knownReady(String model) {
                return answers(model) ? Optional.of(UnixDomainSocketAddress.of(model)) : Optional.empty();
            }

            @Override
            public boolean answers(String model) {
                return box.engines.ready().contains(model);
            }

            @Override
            public boolean isStarted(String model) {
                return box.engines.running().contains(model);
            }
        };
        leases = new AgentLeases(box.path("/"), (_, by) -> waiting.addAndGet(by), box.time, engines, this::call);
    }

    private void call(Request<?> request) throws IOException {
        calls.incrementAndGet();
        try {
            if (agentIsDown || box.power.isCut()) {
                throw new IOException("Connection refused");
            }
            Wire.resultOf(request, box.agent.dispatcher.answer(request, Dispatcher.Caller.GATEWAY, _ -> {}));
        } catch (Power.Cut _) {
            throw new IOException("the connection to the agent was lost");
        } finally {
            calls.decrementAndGet();
        }
    }

    public Leases.Lease acquire(String model) throws IOException {
        return leases.acquire(model, () -> false);
    }

    /** A whole request, which takes a second. */
    public void ask(String... models) throws IOException {
        for (var model : models) {
            try (var _ = acquire(model)) {
                box.time.sleep(Duration.ofSeconds(1));
            }
        }
    }

    public static void until(IOSupplier<Boolean> condition) throws IOException {
        var deadline = Instant.now().plusSeconds(60);
        while (!condition.get()) {
            assertThat(Instant.now()).as("the end of a wait").isBefore(deadline);
            Task.sleep(Duration.ofMillis(1));
        }
    }
}
