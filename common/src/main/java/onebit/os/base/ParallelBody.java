package onebit.os.base;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * The body of a large download, fetched as ranges on several connections and delivered in order. Model hubs limit the
 * speed of each connection. The reader still sees one stream, so its file is always a prefix that can be resumed.
 */
public final class ParallelBody extends InputStream {
    /** The memory that is used is {@code connections} times {@code rangeSize}. A smaller body takes one connection. */
    record Limits(long smallestBody, int connections, int rangeSize) {
        static final Limits DEFAULT = new Limits(256L << 20, 8, 8 << 20);
    }

    private final Http.Response first;
    private final Limits limits;
    private final long end;
    private final Queue<RangeFetch> ranges = new ArrayDeque<>();
    private long position;
    private long requestedUpTo;
    private boolean hasTriedRanges;

    private ParallelBody(Http.Response first, long start, long end, Limits limits) {
        this.first = first;
        this.limits = limits;
        this.end = end;
        position = start;
        // The first connection delivers the first range alone, so an early disconnect wastes no parallel downloads.
        requestedUpTo = start + limits.rangeSize();
    }

    /** The body of {@code first} must be the file from offset {@code start} to its end. */
    public static InputStream of(Http.Response first, long start) {
        return of(first, start, Limits.DEFAULT);
    }

    static InputStream of(Http.Response first, long start, Limits limits) {
        long length = first.length().orElse(0L);
        return length < limits.smallestBody() ? first.body() : new ParallelBody(first, start, start + length, limits);
    }

    @Override
    public int read() throws IOException {
        var one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (position == end) {
            return -1;
        }
        if (!hasTriedRanges && position == requestedUpTo) {
            tryRanges();
        }
        var range = ranges.peek();
        int count = range != null
                ? range.read(target, offset, length)
                : first.body()
                        .read(
                                target,
                                offset,
                                hasTriedRanges ? length : (int) Math.min(length, requestedUpTo - position));
        position += Math.max(0, count);
        if (range != null && range.isConsumed()) {
            requestNext(ranges.remove().buffer());
        }
        return count;
    }

    @Override
    public void close() {
        first.close();
        cancelRanges();
    }

    /** If the server ignores ranges or refuses the extra connections, the download stays on the first connection. */
    private void tryRanges() throws IOException {
        hasTriedRanges = true;
        for (int connection = 0; connection < limits.connections(); connection++) {
            requestNext(new byte[limits.rangeSize()]);
        }
        for (var range : ranges) {
            if (!range.isAccepted()) {
                cancelRanges();
                return;
            }
        }
        first.close();
    }

    private void requestNext(byte[] buffer) {
        int size = (int) Math.min(buffer.length, end - requestedUpTo);
        if (size > 0) {
            ranges.add(RangeFetch.start(first.raw(), requestedUpTo, size, end, buffer));
            requestedUpTo += size;
        }
    }

    private void cancelRanges() {
        ranges.forEach(RangeFetch::cancel);
        ranges.clear();
    }
}
