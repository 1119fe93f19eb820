package onebit.os.agent.calls;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicInteger;
import jdk.net.ExtendedSocketOptions;
import onebit.os.base.Task;

/** Accepts connections on the agent's Unix socket. */
public final class SocketServer {
    public static final String GATEWAY_USER = "onebit-gateway";

    private final Dispatcher dispatcher;
    private final String rootUser;
    private final AtomicInteger open = new AtomicInteger();

    /** {@code rootUser} is the user who may ask for anything. */
    public SocketServer(Dispatcher dispatcher, String rootUser) {
        this.dispatcher = dispatcher;
        this.rootUser = rootUser;
    }

    public boolean hasClients() {
        return open.get() > 0;
    }

    /** Returns when the socket is closed. */
    public void serve(ServerSocketChannel socket) throws IOException {
        try {
            while (true) {
                var channel = socket.accept();
                open.incrementAndGet();
                Task.start(() -> converse(channel));
            }
        } catch (ClosedChannelException _) {
            // This is how the server is stopped.
        }
    }

    private boolean converse(SocketChannel channel) throws IOException {
        try (channel) {
            var user =
                    channel.getOption(ExtendedSocketOptions.SO_PEERCRED).user().getName();
            var caller = user.equals(rootUser)
                    ? Dispatcher.Caller.ROOT
                    : user.equals(GATEWAY_USER) ? Dispatcher.Caller.GATEWAY : Dispatcher.Caller.OTHER;
            new Session(dispatcher, caller, Channels.newInputStream(channel), Channels.newOutputStream(channel))
                    .serve();
            return true;
        } finally {
            open.decrementAndGet();
        }
    }
}
