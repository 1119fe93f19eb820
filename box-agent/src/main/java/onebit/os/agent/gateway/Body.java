package onebit.os.agent.gateway;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import org.apache.commons.io.input.CloseShieldInputStream;

/** A request's whole body, which can be read again and again, by one reader at a time. */
sealed interface Body extends Closeable {
    long length();

    /** From its start. The stream needs no closing. */
    InputStream open() throws IOException;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Small(byte[] bytes) implements Body {
        @Override
        public long length() {
            return bytes.length;
        }

        @Override
        public InputStream open() {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public void close() {}
    }

    record Spooled(FileChannel file, long length, Runnable giveRoomBack) implements Body {
        @Override
        public InputStream open() throws IOException {
            return CloseShieldInputStream.wrap(Channels.newInputStream(file.position(0)));
        }

        @Override
        public void close() throws IOException {
            if (file.isOpen()) {
                giveRoomBack.run();
                file.close();
            }
        }
    }
}
