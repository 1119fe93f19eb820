package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentLengthStrategy;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpMessage;
import org.apache.hc.core5.http.HttpRequestFactory;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.DefaultContentLengthStrategy;
import org.apache.hc.core5.http.impl.io.ChunkedInputStream;
import org.apache.hc.core5.http.impl.io.ChunkedOutputStream;
import org.apache.hc.core5.http.impl.io.ContentLengthInputStream;
import org.apache.hc.core5.http.impl.io.DefaultHttpRequestParser;
import org.apache.hc.core5.http.impl.io.DefaultHttpRequestWriter;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseParser;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseWriter;
import org.apache.hc.core5.http.impl.io.IdentityInputStream;
import org.apache.hc.core5.http.impl.io.IdentityOutputStream;
import org.apache.hc.core5.http.impl.io.SessionInputBufferImpl;
import org.apache.hc.core5.http.impl.io.SessionOutputBufferImpl;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.jspecify.annotations.Nullable;

/**
 * HTTP/1.1 on a channel. One thread may read while another writes. HttpCore's own connections need a java.net.Socket,
 * which a Unix socket is not.
 */
final class HttpChannel implements Closeable {
    private static final int BUFFER_SIZE = 16 << 10;
    private static final Http1Config LIMITS = Http1Config.custom()
            .setMaxLineLength(BUFFER_SIZE)
            .setMaxHeaderCount(1000)
            .build();

    private final SocketChannel channel;
    private final InputStream in;
    private final OutputStream out;
    private final SessionInputBufferImpl inBuffer = new SessionInputBufferImpl(BUFFER_SIZE, BUFFER_SIZE);
    private final SessionOutputBufferImpl outBuffer = new SessionOutputBufferImpl(BUFFER_SIZE);

    /** Keeps a request's target as it was sent. The default would take the start of "//a/b" for a host. */
    private static final class Verbatim implements HttpRequestFactory<ClassicHttpRequest> {
        @Override
        public ClassicHttpRequest newHttpRequest(String method, String target) {
            return new BasicClassicHttpRequest(method, null, null, target);
        }

        @Override
        public ClassicHttpRequest newHttpRequest(String method, URI target) {
            return newHttpRequest(method, target.toString());
        }
    }

    HttpChannel(SocketChannel channel) {
        this.channel = channel;
        in = Channels.newInputStream(channel);
        out = Channels.newOutputStream(channel);
    }

    ClassicHttpRequest readRequest() throws IOException, HttpException {
        return received(new DefaultHttpRequestParser(LIMITS, null, new Verbatim()).parse(inBuffer, in));
    }

    /** The final one, past any "100 Continue". */
    ClassicHttpResponse readResponse() throws IOException, HttpException {
        var response = received(new DefaultHttpResponseParser(LIMITS).parse(inBuffer, in));
        return response.getCode() < 200 ? readResponse() : response;
    }

    /** It throws where a body ends before its length or its last chunk. */
    InputStream bodyOf(HttpMessage head) throws HttpException {
        long length = DefaultContentLengthStrategy.INSTANCE.determineLength(head);
        if (length == ContentLengthStrategy.CHUNKED) {
            return new ChunkedInputStream(inBuffer, in, LIMITS);
        }
        return length == ContentLengthStrategy.UNDEFINED && head instanceof ClassicHttpResponse
                ? new IdentityInputStream(inBuffer, in)
                : new ContentLengthInputStream(inBuffer, in, Math.max(0, length));
    }

    /** Passes each piece on as it comes. A body that breaks off gets no last chunk, so the receiver sees that too. */
    void send(HttpMessage head, InputStream body) throws IOException, HttpException {
        sendHead(head);
        var framed = DefaultContentLengthStrategy.INSTANCE.determineLength(head) == ContentLengthStrategy.CHUNKED
                ? new ChunkedOutputStream(outBuffer, out, 0)
                : new IdentityOutputStream(outBuffer, out);
        var piece = new byte[BUFFER_SIZE];
        for (int count; (count = body.read(piece)) >= 0; ) {
            framed.write(piece, 0, count);
            framed.flush();
        }
        framed.close();
    }

    void sendHead(HttpMessage head) throws IOException, HttpException {
        head.setHeader("Connection", "close");
        if (head instanceof ClassicHttpRequest request) {
            new DefaultHttpRequestWriter().write(request, outBuffer, out);
        } else {
            new DefaultHttpResponseWriter().write((ClassicHttpResponse) head, outBuffer, out);
        }
        outBuffer.flush(out);
    }

    void finishSending() throws IOException {
        channel.shutdownOutput();
    }

    /** Drops what the peer still sends, until it has gone. */
    void awaitEnd() {
        try {
            in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException _) {
            // That is an end too.
        }
    }

    /** Also ends another thread's read or write. */
    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException _) {
            // Nothing more can be done with it.
        }
    }

    private static <T> T received(@Nullable T head) throws EOFException {
        if (head == null) {
            throw new EOFException();
        }
        return head;
    }
}
