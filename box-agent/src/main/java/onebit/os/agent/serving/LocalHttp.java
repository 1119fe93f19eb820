package onebit.os.agent.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.Task;

/** One small HTTP request over a local socket. The web client has no Unix sockets, and takes long to load. */
public final class LocalHttp {
    /** For the box's own checks, whether or not port 8000 speaks TLS. */
    public static final SocketAddress PROXY = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 8002);

    private static final Duration FOR_HEALTH = Duration.ofSeconds(5);
    private static final int MOST_BYTES = 1 << 20;
    private static final Pattern ANSWER = Pattern.compile("(?s)HTTP/1\\.[01] (\\d{3}).*?\r\n\r\n(.*)");

    /** {@code status} is HTTP's, or 0 when nothing answered in time. */
    public record Answer(int status, String body) {
        public static final Answer NONE = new Answer(0, "");
    }

    private LocalHttp() {}

    public static int health(SocketAddress address) {
        return send(address, "GET /health", Optional.empty(), "", FOR_HEALTH).status();
    }

    /** {@code request} is the method and the path. */
    public static Answer send(
            SocketAddress address, String request, Optional<String> key, String json, Duration patience) {
        // In HTTP/1.0 the answer has no chunks, and ends with the connection.
        var text = request + " HTTP/1.0\r\nHost: localhost\r\nConnection: close\r\n"
                + key.map(it -> "Authorization: Bearer " + it + "\r\n").orElse("")
                + (json.isEmpty()
                        ? ""
                        : "Content-Type: application/json\r\nContent-Length: " + json.getBytes(UTF_8).length + "\r\n")
                + "\r\n" + json;
        try (var channel = address instanceof UnixDomainSocketAddress
                ? SocketChannel.open(StandardProtocolFamily.UNIX)
                : SocketChannel.open()) {
            // Closing the channel ends the task.
            var task = Task.start(() -> {
                channel.connect(address);
                channel.write(UTF_8.encode(text));
                var answer = ANSWER.matcher(
                        new String(Channels.newInputStream(channel).readNBytes(MOST_BYTES), UTF_8));
                return answer.matches() ? new Answer(Integer.parseInt(answer.group(1)), answer.group(2)) : Answer.NONE;
            });
            return task.finishesWithin(patience) ? task.await() : Answer.NONE;
        } catch (IOException _) {
            return Answer.NONE;
        }
    }
}
