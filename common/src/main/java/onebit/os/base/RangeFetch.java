package onebit.os.base;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** One range of a {@link ParallelBody}. A thread of its own fills the buffer, which can be read while it fills. */
final class RangeFetch {
    private final byte[] buffer;
    private final int size;
    private int filled;
    private int consumed;
    private boolean accepted;
    private boolean cancelled;
    private @Nullable String fault;

    private RangeFetch(byte[] buffer, int size) {
        this.buffer = buffer;
        this.size = size;
    }

    /** Requests the address that {@code first} was redirected to, since a hub rate-limits its own address. */
    static RangeFetch start(okhttp3.Response first, long from, int size, long fileSize, byte[] buffer) {
        var range = new RangeFetch(buffer, size);
        var span = from + "-" + (from + size - 1);
        Thread.ofPlatform().daemon().start(() -> {
            var request = first.request()
                    .newBuilder()
                    .header("Range", "bytes=" + span)
                    .build();
            try (var response = WebClient.successful(WebClient.send(request))) {
                if (!("bytes " + span + "/" + fileSize).equals(response.header("Content-Range"))
                        || !isSameFile(first, response)) {
                    throw new IOException("the server sent the wrong byte range");
                }
                range.fill(response.body().byteStream());
            } catch (IOException | RuntimeException e) {
                range.failed(e);
            }
        });
        return range;
    }

    /** Waits for the server's answer, and says whether it is sending this range. */
    synchronized boolean isAccepted() throws IOException {
        while (!accepted && fault == null) {
            awaitChange();
        }
        return accepted;
    }

    synchronized int read(byte[] target, int offset, int length) throws IOException {
        while (consumed == filled) {
            if (fault != null) {
                // Even a refusal is worth a retry: signed addresses expire, and the retry gets a new one.
                throw new HttpFault.Unreachable("a range was interrupted: " + fault, Duration.ZERO, Retries.PATIENCE);
            }
            awaitChange();
        }
        int count = Math.min(length, filled - consumed);
        System.arraycopy(buffer, consumed, target, offset, count);
        consumed += count;
        return count;
    }

    synchronized boolean isConsumed() {
        return consumed == size;
    }

    synchronized void cancel() {
        cancelled = true;
    }

    /** For the next range, once this one is consumed. */
    byte[] buffer() {
        return buffer;
    }

    private static boolean isSameFile(okhttp3.Response one, okhttp3.Response other) {
        return one.headers("ETag").equals(other.headers("ETag"))
                && one.headers("Last-Modified").equals(other.headers("Last-Modified"));
    }

    private void fill(InputStream in) throws IOException {
        for (int have = 0; publish(have) && have < size; ) {
            // In steps that are large enough for the reader not to be woken for each packet.
            int step = Math.min(Io.BUFFER_SIZE, size - have);
            IOUtils.readFully(in, buffer, have, step);
            have += step;
        }
    }

    /** Returns whether the range is still wanted. */
    private synchronized boolean publish(int have) {
        accepted = true;
        filled = have;
        notifyAll();
        return !cancelled;
    }

    private synchronized void failed(Exception e) {
        fault = String.valueOf(e.getMessage());
        notifyAll();
    }

    @SuppressWarnings("WaitNotInLoop") // Each caller has the loop.
    private synchronized void awaitChange() throws IOException {
        try {
            wait();
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
    }
}
