package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpMessage;
import org.apache.hc.core5.http.HttpVersion;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;

/** The answer to one request. It does the framing, and knows whether the connection can carry another request. */
final class Reply {
    private final HttpChannel client;
    private final ClassicHttpRequest request;
    private final boolean knowsChunks;
    private boolean requestIsRead;
    private String model = "";
    private int status;
    private boolean isStream;
    private boolean isWhole;

    Reply(HttpChannel client, ClassicHttpRequest request) {
        this.client = client;
        this.request = request;
        knowsChunks = !HttpVersion.HTTP_1_0.equals(request.getVersion());
        var length = request.getFirstHeader("Content-Length");
        requestIsRead = !request.containsHeader("Transfer-Encoding")
                && (length == null || length.getValue().equals("0"));
    }

    static boolean asksToClose(HttpMessage head) {
        var connection = head.getFirstHeader("Connection");
        return connection != null && connection.getValue().equalsIgnoreCase("close");
    }

    void noteRequestIsRead() {
        requestIsRead = true;
    }

    /** The name is sent in a header, since the body of an error or a token count has no field for it. */
    void noteModel(String model) {
        this.model = model;
    }

    boolean keepsConnection() {
        return requestIsRead && knowsChunks && !asksToClose(request);
    }

    /** 0 until the answer has begun. */
    int status() {
        return status;
    }

    boolean isStream() {
        return isStream;
    }

    boolean isWhole() {
        return isWhole;
    }

    boolean hasBody(ClassicHttpResponse head) {
        return !request.getMethod().equals("HEAD") && head.getCode() != 204 && head.getCode() != 304;
    }

    /** Writes the head and returns the body's stream. Pass that to {@link #end} once the body is complete. */
    OutputStream begin(ClassicHttpResponse head) throws IOException, HttpException {
        status = head.getCode();
        var type = head.getFirstHeader("Content-Type");
        isStream = type != null && type.getValue().startsWith("text/event-stream");
        head.setVersion(HttpVersion.HTTP_1_1);
        head.removeHeaders("Keep-Alive");
        head.removeHeaders("Connection");
        head.removeHeaders("Transfer-Encoding");
        boolean inChunks = knowsChunks && hasBody(head) && !head.containsHeader("Content-Length");
        if (inChunks) {
            head.setHeader("Transfer-Encoding", "chunked");
        }
        if (status == 503 || status == 429) {
            head.setHeader("Retry-After", "1");
        } else if (status == 401) {
            head.setHeader("WWW-Authenticate", "Bearer");
        }
        if (!model.isEmpty()) {
            head.setHeader("X-1bit-Model", model);
        }
        if (!keepsConnection()) {
            head.setHeader("Connection", "close");
        }
        client.writeHead(head);
        return client.writeBody(inChunks);
    }

    void end(OutputStream body) throws IOException {
        body.close();
        isWhole = true;
    }

    void json(int status, String json) throws IOException, HttpException {
        json(new BasicClassicHttpResponse(status), json);
    }

    void json(ClassicHttpResponse head, String json) throws IOException, HttpException {
        var bytes = json.getBytes(UTF_8);
        head.setHeader("Content-Type", "application/json");
        head.setHeader("Content-Length", bytes.length);
        var out = begin(head);
        out.write(bytes, 0, hasBody(head) ? bytes.length : 0);
        end(out);
    }
}
