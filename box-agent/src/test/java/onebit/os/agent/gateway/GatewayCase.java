package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import onebit.os.agent.accounts.Accounts;
import onebit.os.agent.accounts.Counters;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.base.Failure;
import onebit.os.base.Task;
import onebit.os.model.ModelKind;
import onebit.os.model.ModelSetup;
import onebit.os.model.SetupFile;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A gateway whose tests play both nginx and the engines, byte by byte. ServicesTest and ApisTest have the real ones. */
@Timeout(30)
abstract class GatewayCase {
    static final String KEY = "Authorization: Bearer Right-Key.123\r\n";
    static final String CHAT = "/v1/chat/completions";
    static final String HELLO = "{\"messages\":[]}";

    @TempDir
    Path root;

    final List<Closeable> open = new ArrayList<>();
    final StartedEngines leases = new StartedEngines();
    final BlockingQueue<Accounts.Finished> finished = new LinkedBlockingQueue<>();
    ServerSocketChannel engine;

    /** A request waits until the test starts its engine. */
    final class StartedEngines implements Leases {
        final AtomicInteger held = new AtomicInteger();
        final AtomicInteger given = new AtomicInteger();
        final AtomicInteger waiting = new AtomicInteger();
        final AtomicInteger suspicions = new AtomicInteger();
        volatile Failure failure;
        volatile boolean unloadedOnPurpose;

        @Override
        public Lease acquire(String model, BooleanSupplier clientGone) throws IOException {
            waiting.incrementAndGet();
            try {
                for (; ; Task.sleep(Duration.ofMillis(10))) {
                    var address = EngineAddress.of(root, model);
                    if (failure != null) {
                        throw failure;
                    } else if (address.isPresent()) {
                        return lease(address.orElseThrow());
                    } else if (clientGone.getAsBoolean()) {
                        throw new IOException("the client disconnected");
                    }
                }
            } finally {
                waiting.decrementAndGet();
            }
        }

        private Lease lease(SocketAddress address) {
            held.incrementAndGet();
            given.incrementAndGet();
            return new Lease() {
                @Override
                public SocketAddress address() {
                    return address;
                }

                @Override
                public void suspect() {
                    suspicions.incrementAndGet();
                }

                @Override
                public void close() {
                    held.decrementAndGet();
                }
            };
        }

        @Override
        public boolean isUnloadedOnPurpose(String model) {
            return unloadedOnPurpose;
        }
    }

    @BeforeEach
    void start() throws IOException {
        Files.createDirectories(root.resolve("run/1bit-gateway"));
        Files.createDirectories(root.resolve("tmp"));
        setKey("Right-Key.123\n");
        write("usr/share/1bit-os/engine.json", """
                {"routes": ["/v1/chat/completions", "/v1/embeddings", "/v1/rerank", "/v1/messages"]}""");
        store("real", ModelKind.CHAT);
        DurableFiles.link(root.resolve("var/lib/1bit/model"), "models/real");
        engine = startEngine("real");
        var gateway = new Gateway(root, new Counters(root), leases, new Accounts() {
            @Override
            public void finished(Finished request) {
                finished.add(request);
            }

            @Override
            public void queueChanged(String model, int by) {}
        });
        open.add(gateway);
        Task.start(gateway::serve);
    }

    @AfterEach
    void stop() throws IOException {
        IOUtils.close(open.toArray(Closeable[]::new));
        until(() -> leases.held.get() == 0);
    }

    final void write(String path, String text) throws IOException {
        DurableFiles.write(root.resolve(path), text, DurableFiles.PRIVATE);
    }

    final void setKey(String text) throws IOException {
        write("run/1bit/keys/api-key", text);
    }

    final void store(String model, ModelKind kind) throws IOException {
        var setup = new ModelSetup(kind, false, false, 4096, 1 << 20);
        var folder = "var/lib/1bit/models/" + model;
        write(
                folder + "/setup",
                new SetupFile(setup, List.of(), List.of(), List.of(), Optional.empty(), Optional.empty(), "test")
                        .text());
        write(folder + "/model.gguf", "");
    }

    final ServerSocketChannel startEngine(String model) throws IOException {
        var folder = Files.createDirectories(root.resolve("run/1bit-engines/" + model));
        var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(folder.resolve("api.sock")), 1024);
        open.add(server);
        return server;
    }

    final Peer peer(SocketChannel channel) {
        open.add(channel);
        return new Peer(channel);
    }

    final Peer ask(String request) throws IOException {
        return peer(SocketChannel.open(UnixDomainSocketAddress.of(root.resolve(Gateway.SOCKET))))
                .say(request);
    }

    final Peer get(String path, String headers) throws IOException {
        return ask("GET %s HTTP/1.1\r\n%s\r\n".formatted(path, headers));
    }

    static String posting(String path, String body) {
        return "POST %s HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s"
                .formatted(path, KEY, body.getBytes(UTF_8).length, body);
    }

    final Peer post(String path, String body) throws IOException {
        return ask(posting(path, body));
    }

    final Peer reached(ServerSocketChannel server) throws IOException {
        return peer(server.accept());
    }

    /** With the request read. */
    final Peer asked() throws IOException {
        var asked = reached(engine);
        asked.message();
        return asked;
    }

    final void assertNoEngineWasAsked() {
        assertThat(leases.given).hasValue(0);
    }

    final void awaitIdle() throws IOException {
        until(() -> !Files.exists(root.resolve(UnitEngines.BUSY)));
        assertThat(leases.held).hasValue(0);
    }

    static void until(BooleanSupplier condition) throws IOException {
        while (!condition.getAsBoolean()) {
            Task.sleep(Duration.ofMillis(1));
        }
    }
}
