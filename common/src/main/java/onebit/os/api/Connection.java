package onebit.os.api;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.Consumer;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.output.CountingOutputStream;
import org.apache.commons.io.output.TaggedOutputStream;

/** A client's end of one connection to the agent. It carries one request at a time. */
public final class Connection {
    private final BufferedInputStream in;
    private final OutputStream out;

    /** The connection ended before the request's outcome arrived. */
    public static final class Lost extends IOException {
        Lost() {
            super("the connection to the agent was lost");
        }
    }

    public Connection(InputStream in, OutputStream out) {
        this.in = new BufferedInputStream(in);
        this.out = new BufferedOutputStream(out, Io.BUFFER_SIZE);
    }

    /** {@code body} writes an {@link Upload}'s bytes. {@code listener} gets each reply before the outcome. */
    public Reply.Outcome send(Request<?> request, IOConsumer<OutputStream> body, Consumer<Reply> listener)
            throws IOException {
        write(stream -> Wire.writeLine(stream, Wire.encode(request)));
        while (true) {
            switch (next()) {
                case Reply.Outcome outcome -> {
                    return outcome;
                }
                case Reply.Ready _ -> write(stream -> upload(Upload.lengthOf(request), body, stream));
                case Reply other -> listener.accept(other);
            }
        }
    }

    private static void upload(long length, IOConsumer<OutputStream> body, OutputStream stream) throws IOException {
        var counted = new CountingOutputStream(stream);
        body.accept(counted);
        counted.flush();
        if (counted.getByteCount() != length) {
            throw new Failed("a file changed while it was being sent", "run the command again");
        }
    }

    private void write(IOConsumer<OutputStream> writer) throws IOException {
        var tagged = new TaggedOutputStream(out);
        try {
            writer.accept(tagged);
        } catch (IOException e) {
            // If the agent closed the connection, its error reply can still be read.
            if (!tagged.isCauseOf(e)) {
                throw e;
            }
        }
    }

    private Reply next() throws Lost {
        try {
            while (true) {
                var reply = Wire.reply(Wire.readLine(in).orElseThrow(Lost::new));
                if (reply.isPresent()) {
                    return reply.orElseThrow();
                }
            }
        } catch (IOException _) {
            throw new Lost();
        }
    }
}
