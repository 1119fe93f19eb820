package onebit.os.agent.calls;

import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Upload;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import onebit.os.base.Io;
import org.apache.commons.io.input.BoundedInputStream;
import org.jspecify.annotations.Nullable;

/** The agent's end of one connection. */
final class Session {
    private final Dispatcher dispatcher;
    private final Dispatcher.Caller caller;
    private final BufferedInputStream in;
    private final OutputStream out;

    Session(Dispatcher dispatcher, Dispatcher.Caller caller, InputStream in, OutputStream out) {
        this.dispatcher = dispatcher;
        this.caller = caller;
        this.in = new BufferedInputStream(in, Io.BUFFER_SIZE);
        this.out = new BufferedOutputStream(out);
    }

    /** Returns when the client has finished, or when it is no longer clear where its next request starts. */
    void serve() throws IOException {
        try {
            for (var line = Wire.readLine(in); line.isPresent(); line = Wire.readLine(in)) {
                if (!answer(line.orElseThrow())) {
                    return;
                }
            }
        } catch (BadInput tooLong) {
            send(Reply.Problem.of(tooLong));
        }
    }

    private boolean answer(byte[] line) throws IOException {
        Request<?> request;
        try {
            request = Wire.decode(Wire.parse(line));
        } catch (Failure e) {
            send(Reply.Problem.of(e));
            return true;
        }
        var client = new Client(Upload.lengthOf(request));
        send(dispatcher.answer(request, caller, client));
        return client.body == null || client.body.getRemaining() == 0;
    }

    private synchronized void send(Reply reply) throws IOException {
        Wire.writeLine(out, reply);
    }

    private final class Client implements Context {
        private final long length;
        private @Nullable BoundedInputStream body;

        Client(long length) {
            this.length = length;
        }

        @Override
        public void tell(Reply progress) {
            try {
                // Skip progress during an upload: the client does not read while it sends, so both could block.
                if (body == null || body.getRemaining() == 0) {
                    send(progress);
                }
            } catch (IOException _) {
                // The work goes on without the client.
            }
        }

        @Override
        public InputStream body() throws IOException {
            if (length < 0) {
                throw new BadInput("an upload's length is negative", "give the number of bytes that follow");
            }
            send(new Reply.Ready());
            body = BoundedInputStream.builder()
                    .setInputStream(in)
                    .setMaxCount(length)
                    .setPropagateClose(false)
                    .setAfterRead(this::requireWhole)
                    .get();
            return body;
        }

        private void requireWhole(int count) throws EOFException {
            if (count < 0 && requireNonNull(body).getRemaining() > 0) {
                throw new EOFException("the upload was cut off");
            }
        }
    }
}
