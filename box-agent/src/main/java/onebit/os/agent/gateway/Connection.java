package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;
import org.jspecify.annotations.Nullable;

/**
 * A keep-alive connection from nginx, together with the engine connection that it last used. nginx reuses its most
 * recent connection first, so consecutive requests open no new ones.
 */
final class Connection implements Closeable {
    /** Each open connection holds one of the engine's threads, and the engine closes it after five seconds. */
    private static final Duration KEEP = Duration.ofSeconds(1);

    private static final Duration BETWEEN_TRIES = Duration.ofMillis(10);

    private record Kept(String model, SocketAddress address, HttpChannel channel, long since) {}

    final Poller poller;
    final HttpChannel client;

    /** A buffer for copying bodies. */
    final byte[] piece = new byte[HttpChannel.BUFFER_SIZE];

    private @Nullable Kept kept;

    Connection(SocketChannel channel) throws IOException {
        poller = new Poller(channel);
        client = HttpChannel.toClient(poller);
    }

    ClassicHttpRequest nextRequest() throws IOException, HttpException {
        if (kept != null) {
            try {
                client.setPatience(KEEP);
                client.awaitInput();
            } catch (SocketTimeoutException _) {
                dropKept();
            } finally {
                client.setPatience(Poller.FOREVER);
            }
        }
        return client.readRequest();
    }

    /**
     * The caller closes the result, or passes it to {@link #keep}. {@code patience} is the timeout for connecting and
     * for each later read or write.
     */
    HttpChannel toEngine(String model, SocketAddress address, Duration patience) throws IOException {
        var last = kept;
        HttpChannel engine;
        if (last != null
                && last.model().equals(model)
                && last.address().equals(address)
                && System.nanoTime() - last.since() < KEEP.toNanos()
                && last.channel().isQuiet()) {
            kept = null;
            engine = last.channel();
        } else {
            dropKept();
            engine = HttpChannel.toEngine(poller, connect(address, patience), client);
        }
        engine.setPatience(patience);
        return engine;
    }

    void keep(String model, SocketAddress address, HttpChannel engine) {
        kept = new Kept(model, address, engine, System.nanoTime());
    }

    private SelectionKey connect(SocketAddress address, Duration patience) throws IOException {
        for (var waited = Duration.ZERO; ; waited = waited.plus(BETWEEN_TRIES)) {
            try {
                return connectOnce(address, patience);
            } catch (SocketException e) {
                // Retry if a Unix socket's backlog is full. Java reports that only in the C library's error text.
                if (!String.valueOf(e.getMessage()).contains("temporarily unavailable")
                        || (!patience.isZero() && waited.compareTo(patience) > 0)) {
                    throw e;
                }
            }
            poller.pause(BETWEEN_TRIES);
        }
    }

    private SelectionKey connectOnce(SocketAddress address, Duration patience) throws IOException {
        var channel = address instanceof UnixDomainSocketAddress
                ? SocketChannel.open(StandardProtocolFamily.UNIX)
                : SocketChannel.open().setOption(StandardSocketOptions.TCP_NODELAY, true);
        var key = poller.add(channel);
        try {
            for (boolean done = channel.connect(address); !done; done = channel.finishConnect()) {
                poller.await(key, SelectionKey.OP_CONNECT, patience);
            }
            return key;
        } catch (IOException e) {
            poller.close(key);
            throw e;
        }
    }

    private void dropKept() {
        if (kept != null) {
            kept.channel().close();
            kept = null;
        }
    }

    @Override
    public void close() throws IOException {
        dropKept();
        client.close();
        poller.close();
    }
}
