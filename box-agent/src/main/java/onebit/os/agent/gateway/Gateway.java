package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import onebit.os.agent.accounts.Accounts;
import onebit.os.agent.accounts.Counters;
import onebit.os.agent.keys.KeyCheck;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.management.Management;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.serving.KeyInForce;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.base.Lazy;
import onebit.os.profile.EngineProfile;
import org.apache.hc.core5.http.HttpException;

/** 1bit-serve.service: takes nginx's connections, and gives each a thread. */
public final class Gateway implements Closeable {
    static final String SOCKET = "run/1bit-gateway/api.sock";

    /** More than nginx can open. Any beyond wait to be accepted. */
    private static final int MAX_CONNECTIONS = 2048;

    private final Services services;
    private final Counters counters;
    private final ServerSocketChannel server;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** {@code root} is the root of the file system. */
    public Gateway(Path root) throws IOException {
        this(root, new Counters(root));
    }

    private Gateway(Path root, Counters counters) throws IOException {
        this(root, counters, new AgentLeases(root, counters::queueChanged), counters);
    }

    Gateway(Path root, Counters counters, Leases leases, Accounts accounts) throws IOException {
        this.counters = counters;
        services = new Services(
                root,
                new KeyCheck(root),
                new Management(root, counters),
                Catalog.cached(root),
                new Lazy<>(
                        () -> JsonText.find(Files.readString(root.resolve(EngineProfile.PATH.substring(1))), "routes")),
                new RequestsUnderWay(root.resolve(UnitEngines.BUSY)),
                new Spool(root.resolve("tmp")),
                leases,
                accounts);
        var socket = root.resolve(SOCKET);
        Files.deleteIfExists(socket);
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socket), MAX_CONNECTIONS);
        // nginx is another user. Like its port 8002, this gives nothing away without the key.
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** Runs the gateway process. When systemd stops it, it stores the usage that is still in memory. */
    public static int run(Path root) throws IOException {
        var gateway = new Gateway(root);
        Runtime.getRuntime().addShutdownHook(new Thread(gateway.counters::close));
        return gateway.serve();
    }

    /** Returns the exit status, once it has been closed. */
    public int serve() throws IOException {
        if (Files.exists(services.root().resolve("run/1bit/api-key"))) {
            KeyInForce.problem(services.root()).ifPresent(Journal::error);
        }
        threads.execute(services.underWay()::sweep);
        var free = new Semaphore(MAX_CONNECTIONS);
        try {
            while (true) {
                free.acquireUninterruptibly();
                var client = server.accept();
                threads.execute(() -> {
                    try {
                        converse(client);
                    } finally {
                        free.release();
                    }
                });
            }
        } catch (ClosedChannelException _) {
            return 0;
        }
    }

    private void converse(SocketChannel client) {
        try (client;
                var connection = new Connection(client)) {
            for (boolean more = true; more; ) {
                more = new Exchange(services, connection, connection.nextRequest()).run();
            }
        } catch (IOException | HttpException _) {
            // The client has gone, or nginx needs the connection no more.
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
        counters.close();
    }
}
