package onebit.os.agent.calls;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.function.Consumer;
import onebit.os.agent.machine.Machine;
import onebit.os.api.Connection;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;

/** Asks the agent from the box itself, for a unit or a command of the image. */
public final class LocalClient {
    private LocalClient() {}

    public static <R> R call(Machine machine, Request<R> request, Consumer<Reply> listener) throws IOException {
        return call(machine.root(), request, listener);
    }

    /** {@code root} is the root of the file system. */
    public static <R> R call(Path root, Request<R> request, Consumer<Reply> listener) throws IOException {
        try (var channel = SocketChannel.open(
                UnixDomainSocketAddress.of(root.resolve("run/1bit/agent.sock").toString()))) {
            var connection = new Connection(Channels.newInputStream(channel), Channels.newOutputStream(channel));
            return Wire.resultOf(request, connection.send(request, _ -> {}, listener));
        }
    }
}
