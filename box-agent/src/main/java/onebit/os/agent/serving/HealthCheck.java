package onebit.os.agent.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.regex.Pattern;
import onebit.os.base.Task;

/** Asks for /health over a local socket. The web client has no Unix sockets, and takes long to load. */
final class HealthCheck {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.[01] (\\d{3})");

    private HealthCheck() {}

    /** The HTTP status, or 0 when nothing answers in time. */
    static int of(SocketAddress address) {
        try (var channel = address instanceof UnixDomainSocketAddress
                ? SocketChannel.open(StandardProtocolFamily.UNIX)
                : SocketChannel.open()) {
            // Closing the channel ends the task.
            var answer = Task.start(() -> {
                channel.connect(address);
                channel.write(UTF_8.encode("GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n"));
                var line = new String(Channels.newInputStream(channel).readNBytes("HTTP/1.1 200".length()), UTF_8);
                var status = STATUS_LINE.matcher(line);
                return status.matches() ? Integer.parseInt(status.group(1)) : 0;
            });
            return answer.finishesWithin(PATIENCE) ? answer.await() : 0;
        } catch (IOException _) {
            return 0;
        }
    }
}
