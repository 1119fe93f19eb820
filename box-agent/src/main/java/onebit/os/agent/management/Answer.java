package onebit.os.agent.management;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;

/** A response whose head says how its body is framed. The body may come slowly, and each piece is to go out at once. */
public record Answer(ClassicHttpResponse head, InputStream body) implements Closeable {
    static Answer whole(int status, String type, byte[] body) {
        return of(status, type, new ByteArrayInputStream(body)).with("Content-Length", String.valueOf(body.length));
    }

    static Answer stream(String type, InputStream body) {
        return of(200, type, body).with("Transfer-Encoding", "chunked");
    }

    private static Answer of(int status, String type, InputStream body) {
        return new Answer(new BasicClassicHttpResponse(status), body)
                .with("Content-Type", type)
                .with("Cache-Control", "no-store");
    }

    Answer with(String header, String value) {
        head.setHeader(header, value);
        return this;
    }

    @Override
    public void close() throws IOException {
        body.close();
    }
}
