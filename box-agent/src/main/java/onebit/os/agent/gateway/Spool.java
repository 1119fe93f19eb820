package onebit.os.agent.gateway;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Buffers whole request bodies, since the model's name may come last. A large body goes outside the heap, into an
 * unlinked file in the unit's private /tmp. That is in memory, and a box has no swap, so no prompt reaches a disk.
 */
final class Spool {
    /** llama-server's limit on a body's size. nginx.conf has the same limit. */
    static final int MOST_BYTES = 100 << 20;

    /** The limit in bytes for all large bodies together. */
    static final int ROOM = 512 << 20;

    private static final int MOST_IN_HEAP = 64 << 10;

    private final Path folder;
    private final Semaphore room = new Semaphore(ROOM);
    private final AtomicLong files = new AtomicLong();

    Spool(Path folder) {
        this.folder = folder;
    }

    /** {@code length} is negative if it is not known. Otherwise a body that has no room is refused unread. */
    Body take(InputStream body, long length) throws IOException, Refusal {
        if (length > MOST_IN_HEAP) {
            return spool(new byte[0], body, length);
        }
        var start = body.readNBytes(length < 0 ? MOST_IN_HEAP + 1 : (int) length);
        return start.length > MOST_IN_HEAP ? spool(start, body, start.length) : new Body.Small(start);
    }

    private Body spool(byte[] start, InputStream rest, long expected) throws IOException, Refusal {
        int held = grow(0, expected);
        FileChannel file = null;
        try {
            // Java unlinks such a file as soon as it has opened it.
            var name = "body-" + files.incrementAndGet();
            file = FileChannel.open(folder.resolve(name), CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
            write(file, start, start.length);
            long length = start.length;
            var piece = new byte[HttpChannel.BUFFER_SIZE];
            for (int count; (count = rest.read(piece)) >= 0; ) {
                length += count;
                held = grow(held, length);
                write(file, piece, count);
            }
            int taken = held;
            return new Body.Spooled(file, length, () -> room.release(taken));
        } catch (IOException | Refusal | RuntimeException e) {
            room.release(held);
            if (file != null) {
                file.close();
            }
            throw e;
        }
    }

    private int grow(int held, long needed) throws Refusal {
        if (needed > MOST_BYTES) {
            throw new Refusal(413, "request_too_large", "A request can have at most 100 MiB");
        }
        if (needed > held && !room.tryAcquire((int) needed - held)) {
            throw full();
        }
        return Math.max(held, (int) needed);
    }

    private static void write(FileChannel file, byte[] bytes, int count) throws Refusal {
        try {
            for (var rest = ByteBuffer.wrap(bytes, 0, count); rest.hasRemaining(); ) {
                file.write(rest);
            }
        } catch (IOException _) {
            // On a box with little memory, /tmp fills up before ROOM is used up.
            throw full();
        }
    }

    private static Refusal full() {
        return new Refusal(503, "too_many_large_requests", "The box has no room for another large request; try again");
    }
}
