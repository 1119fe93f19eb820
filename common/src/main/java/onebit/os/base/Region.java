package onebit.os.base;

import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** The part of an open file from {@code start} on, such as a partition. Offsets count from that start. */
public record Region(FileChannel channel, long start) {
    public static Region of(FileChannel channel) {
        return new Region(channel, 0);
    }

    public Region at(long offset) {
        return new Region(channel, start + offset);
    }

    /** Exactly {@code length} bytes, little-endian as all our disk formats are. */
    public ByteBuffer read(long offset, int length) throws IOException {
        return fill(offset, Io.littleEndian(length));
    }

    /** Fills a cleared buffer to its limit, and flips it. */
    public ByteBuffer fill(long offset, ByteBuffer buffer) throws IOException {
        while (buffer.hasRemaining()) {
            if (channel.read(buffer, start + offset + buffer.position()) < 0) {
                throw new EOFException("the file ends before byte " + (start + offset + buffer.limit()));
            }
        }
        return buffer.flip();
    }

    public byte[] readBytes(long offset, int length) throws IOException {
        return read(offset, length).array();
    }

    public void write(long offset, byte[] bytes) throws IOException {
        write(offset, ByteBuffer.wrap(bytes));
    }

    public void write(long offset, ByteBuffer bytes) throws IOException {
        for (long at = start + offset; bytes.hasRemaining(); ) {
            at += channel.write(bytes, at);
        }
    }

    /** A stream that writes from {@code offset} on. Closing it leaves the file open. */
    public OutputStream writer(long offset) {
        return new OutputStream() {
            private long at = offset;

            @Override
            public void write(int b) throws IOException {
                write(new byte[] {(byte) b}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                Region.this.write(at, ByteBuffer.wrap(bytes, from, length));
                at += length;
            }
        };
    }
}
