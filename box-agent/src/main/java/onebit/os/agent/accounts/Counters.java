package onebit.os.agent.accounts;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import onebit.os.agent.machine.RealTime;

/** The gateway's accounts. A request only adds to figures in memory, and never waits for the disk. */
public final class Counters implements Accounts, Closeable {
    private final RequestMetrics requests = new RequestMetrics();
    private final BoxMetrics box;
    private final UsageLog usage;

    /** {@code root} is the root of the file system. */
    public Counters(Path root) {
        box = new BoxMetrics(root);
        usage = new UsageLog(root, new RealTime());
    }

    @Override
    public void finished(Finished request) {
        requests.add(request);
        if (!request.key().isEmpty() && !request.model().isEmpty()) {
            usage.add(request);
        }
    }

    @Override
    public void queueChanged(String model, int by) {
        requests.queueChanged(model, by);
    }

    /** In Prometheus's text format. It reads a few small files, and asks neither the agent nor an engine. */
    public String metrics() throws IOException {
        var out = new Exposition();
        requests.writeTo(out);
        box.writeTo(out);
        return out.toString();
    }

    /** Stores the usage that is still in memory. */
    @Override
    public void close() {
        usage.close();
    }
}
