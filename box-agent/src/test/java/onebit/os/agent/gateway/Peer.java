package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.regex.Pattern;

/** One end of a connection, on which a test plays nginx or an engine. */
record Peer(SocketChannel channel) {
    Peer say(String text) throws IOException {
        Channels.newOutputStream(channel).write(text.getBytes(UTF_8));
        return this;
    }

    String until(String end) throws IOException {
        var text = new StringBuilder();
        var in = Channels.newInputStream(channel);
        while (!text.toString().endsWith(end)) {
            int next = in.read();
            assertThat(next).as("more after: %s", text).isNotNegative();
            text.append((char) next);
        }
        return text.toString();
    }

    String head() throws IOException {
        return until("\r\n\r\n");
    }

    /** The head, and the body that its Content-Length announces. */
    String message() throws IOException {
        var head = head();
        var length = Pattern.compile("Content-Length: (\\d+)").matcher(head);
        int count = length.find() ? Integer.parseInt(length.group(1)) : 0;
        return head + new String(Channels.newInputStream(channel).readNBytes(count), UTF_8);
    }

    String body() throws IOException {
        return message().split("\r\n\r\n", 2)[1];
    }

    Peer answer(int status, String json) throws IOException {
        return say("HTTP/1.1 %d Reason\r\nContent-Length: %d\r\n\r\n%s"
                .formatted(status, json.getBytes(UTF_8).length, json));
    }

    Peer beginStream() throws IOException {
        return say("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    }

    /** The empty one ends the stream. */
    Peer chunk(String text) throws IOException {
        return say("%x\r\n%s\r\n".formatted(text.getBytes(UTF_8).length, text));
    }

    String rest() throws IOException {
        return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
    }
}
