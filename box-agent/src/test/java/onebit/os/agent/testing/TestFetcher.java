package onebit.os.agent.testing;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.fetch.DirectFetcher;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.base.BadInput;
import onebit.os.base.TryLater;
import onebit.os.gguf.GgufHeader;
import onebit.os.model.Quantisation;
import org.apache.commons.io.function.IORunnable;

/** The worker's real code in the test's own process, on a network that a test can take down or hold up. */
public final class TestFetcher implements Fetcher {
    /** The test's own server for hf: names. */
    public volatile Optional<URI> hub = Optional.empty();
    /** This many of the next calls find no network. */
    public final AtomicInteger outages = new AtomicInteger();
    /** Runs before each download, and may wait. */
    public volatile IORunnable beforeDownload = IORunnable.noop();

    private final Power power;

    TestFetcher(Power power) {
        this.power = power;
    }

    @Override
    public NewModel find(ModelSource source) throws IOException {
        requireNetwork();
        if (source.source().startsWith("hf:") && hub.isEmpty()) {
            throw new BadInput("this test has no hub", "set TestFetcher.hub");
        }
        return direct().find(source);
    }

    @Override
    public List<Quantisation> quantisations(ModelSource source) throws IOException {
        requireNetwork();
        return direct().quantisations(source);
    }

    @Override
    public Body open(URI address, Map<String, String> headers, long from) throws IOException {
        beforeDownload.run();
        requireNetwork();
        return direct().open(address, headers, from);
    }

    @Override
    public GgufHeader header(Path file) throws IOException {
        return direct().header(file);
    }

    private Fetcher direct() {
        return new DirectFetcher(hub.orElse(URI.create("file:///")));
    }

    private void requireNetwork() {
        power.requireOn();
        if (outages.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
            throw new TryLater("cannot reach the server: Network is unreachable", "check the network");
        }
    }
}
