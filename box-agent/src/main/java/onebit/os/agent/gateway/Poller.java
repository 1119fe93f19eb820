package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;

/**
 * Does all the waiting of one client's thread. Each wait for an engine also watches the client, so a client that
 * vanishes is noticed with no second thread, and no token is handed from one thread to another.
 */
final class Poller implements Closeable {
    static final Duration FOREVER = Duration.ZERO;

    private final Selector selector = Selector.open();
    private final SelectionKey client;

    Poller(SocketChannel client) throws IOException {
        this.client = add(client);
    }

    SelectionKey client() {
        return client;
    }

    SelectionKey add(SocketChannel channel) throws IOException {
        return channel.configureBlocking(false).register(selector, 0);
    }

    void close(SelectionKey key) {
        try {
            key.channel().close();
            // Java keeps a closed channel's socket open until its selector has run.
            select(0, true);
        } catch (IOException _) {
            // Nothing more can be done with it.
        }
    }

    /** @throws SocketTimeoutException if the channel is not ready for the operation in time */
    void await(SelectionKey key, int operation, Duration patience) throws IOException {
        // nginx sends nothing while it waits for an answer, so a readable client socket means it has closed.
        client.interestOps(SelectionKey.OP_READ);
        key.interestOps(operation);
        try {
            while (!select(patience.toMillis(), false)) {
                if (!patience.isZero()) {
                    throw new SocketTimeoutException();
                }
            }
            if (!key.equals(client) && selector.selectedKeys().contains(client)) {
                throw new ClientGone();
            }
        } finally {
            // This costs no system call: the selector passes only net changes to Linux, at its next select.
            key.interestOps(0);
        }
    }

    /** Call this only after the whole request has been read. */
    boolean hasClientGone() {
        try {
            client.interestOps(SelectionKey.OP_READ);
            return select(0, true);
        } catch (IOException _) {
            return true;
        }
    }

    /** Sleeps, but throws {@link ClientGone} as soon as the client disconnects. */
    void pause(Duration time) throws IOException {
        client.interestOps(SelectionKey.OP_READ);
        if (select(time.toMillis(), false)) {
            throw new ClientGone();
        }
    }

    private boolean select(long millis, boolean now) throws IOException {
        selector.selectedKeys().clear();
        int ready = now ? selector.selectNow() : selector.select(millis);
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException();
        }
        return ready > 0;
    }

    @Override
    public void close() throws IOException {
        selector.close();
    }
}
