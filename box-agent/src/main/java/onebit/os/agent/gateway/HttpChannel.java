package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.EOFException;
import java.io.Flushable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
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
 * HTTP/1.1 on a channel, for one thread. What is written waits in a buffer until it is flushed. HttpCore's own
 * connections need a java.net.Socket, which a Unix socket is not.
 */
final class HttpChannel implements Closeable, Flushable {
    static final int BUFFER_SIZE = 16 << 10;

    private static final Http1Config LIMITS = Http1Config.custom()
            .setMaxLineLength(BUFFER_SIZE)
            .setMaxHeaderCount(1000)
            .build();

    private final Poller poller;
    private final SelectionKey key;
    private final SocketChannel channel;
    private final Flushable beforeWaiting;
    private final InputStream in = new Reading();
    private final OutputStream out = new Writing();
    private final SessionInputBufferImpl inBuffer = new SessionInputBufferImpl(BUFFER_SIZE, BUFFER_SIZE);
    private final SessionOutputBufferImpl outBuffer = new SessionOutputBufferImpl(BUFFER_SIZE);
    private Duration patience = Poller.FOREVER;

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

    private final class Reading extends InputStream {
        @Override
        public int read() throws IOException {
            var one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            beforeWaiting.flush();
            int count = 0;
            while (count == 0 && length > 0) {
                poller.await(key, SelectionKey.OP_READ, patience);
                try {
                    count = channel.read(ByteBuffer.wrap(bytes, offset, length));
                } catch (IOException e) {
                    throw blamed(e);
                }
            }
            return count;
        }
    }

    private final class Writing extends OutputStream {
        @Override
        public void write(int one) throws IOException {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            var rest = ByteBuffer.wrap(bytes, offset, length);
            try {
                for (channel.write(rest); rest.hasRemaining(); channel.write(rest)) {
                    poller.await(key, SelectionKey.OP_WRITE, patience);
                }
            } catch (IOException e) {
                throw blamed(e);
            }
        }
    }

    private HttpChannel(Poller poller, SelectionKey key, Flushable beforeWaiting) {
        this.poller = poller;
        this.key = key;
        this.beforeWaiting = beforeWaiting;
        channel = (SocketChannel) key.channel();
    }

    static HttpChannel toClient(Poller poller) {
        return new HttpChannel(poller, poller.client(), () -> {});
    }

    /** Flushes the client before each read from the engine, so nothing is delayed and small writes are batched. */
    static HttpChannel toEngine(Poller poller, SelectionKey key, HttpChannel client) {
        return new HttpChannel(poller, key, client);
    }

    /** How long each later read or write may wait. */
    void setPatience(Duration patience) {
        this.patience = patience;
    }

    /** Returns when the peer has sent something or closed. */
    void awaitInput() throws IOException {
        if (!inBuffer.hasBufferedData()) {
            inBuffer.fillBuffer(in);
        }
    }

    /** Whether more has already been received. */
    boolean hasInput() {
        return inBuffer.hasBufferedData();
    }

    /** Whether the peer has neither closed nor sent anything. Otherwise the channel is of no more use. */
    boolean isQuiet() {
        try {
            return !inBuffer.hasBufferedData() && channel.read(ByteBuffer.allocate(1)) == 0;
        } catch (IOException _) {
            return false;
        }
    }

    ClassicHttpRequest readRequest() throws IOException, HttpException {
        return received(new DefaultHttpRequestParser(LIMITS, null, new Verbatim()).parse(inBuffer, in));
    }

    /** Reads the final response, skipping any "100 Continue". */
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

    void writeHead(HttpMessage head) throws IOException, HttpException {
        if (head instanceof ClassicHttpRequest request) {
            new DefaultHttpRequestWriter().write(request, outBuffer, out);
        } else {
            new DefaultHttpResponseWriter().write((ClassicHttpResponse) head, outBuffer, out);
        }
    }

    /** Closing the stream ends the body and flushes. Leave it open after a failure, so the receiver sees the cut. */
    OutputStream writeBody(boolean inChunks) {
        // With a one-byte chunk buffer each write becomes a chunk at once, so only this channel buffers anything.
        return inChunks ? new ChunkedOutputStream(outBuffer, out, 1) : new IdentityOutputStream(outBuffer, out);
    }

    @Override
    public void flush() throws IOException {
        outBuffer.flush(out);
    }

    /** Sends no more, and drops what the peer still sends until it has gone. */
    void finish() throws IOException {
        flush();
        channel.shutdownOutput();
        in.transferTo(OutputStream.nullOutputStream());
    }

    @Override
    public void close() {
        poller.close(key);
    }

    private IOException blamed(IOException failure) {
        return key.equals(poller.client()) ? new ClientGone() : failure;
    }

    private static <T> T received(@Nullable T head) throws EOFException {
        if (head == null) {
            throw new EOFException();
        }
        return head;
    }
}
