package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.serving.KeyInForce;
import onebit.os.agent.serving.UnitEngines;

/** 1bit-serve.service: takes nginx's connections, each of which carries one request. */
public final class Gateway implements Closeable {
    static final String SOCKET = "run/1bit-gateway/api.sock";

    /** More than nginx can open. Any beyond wait to be accepted. */
    private static final int MAX_CONNECTIONS = 1024;

    private final Path root;
    private final ServerSocketChannel server;
    private final RequestsUnderWay underWay;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** {@code root} is the root of the file system. */
    public Gateway(Path root) throws IOException {
        this.root = root;
        underWay = new RequestsUnderWay(root.resolve(UnitEngines.BUSY));
        var socket = root.resolve(SOCKET);
        Files.deleteIfExists(socket);
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socket), MAX_CONNECTIONS);
        // nginx is another user. Like its port 8002, this gives nothing away without the key.
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** Returns the exit status, once it has been closed. */
    public int serve() throws IOException {
        if (KeyInForce.read(root).isEmpty() && Files.exists(root.resolve("run/1bit/api-key"))) {
            Journal.error(KeyInForce.SHUT);
        }
        var free = new Semaphore(MAX_CONNECTIONS);
        try {
            while (true) {
                free.acquireUninterruptibly();
                var client = new HttpChannel(server.accept());
                threads.execute(() -> {
                    try (client) {
                        new Exchange(root, client, threads, underWay).run();
                    } finally {
                        free.release();
                    }
                });
            }
        } catch (ClosedChannelException _) {
            return 0;
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
    }
}
