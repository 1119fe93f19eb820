package onebit.os.agent.gateway;

import java.io.IOException;
import java.time.Duration;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.serving.EngineAddress;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;

/** /health, which loads nothing. It takes no lease either, so a monitor does not keep a model from being idle. */
final class Health {
    /** A frozen engine gets a 503 before a monitor's usual five seconds are over. */
    private static final Duration PATIENCE = Duration.ofSeconds(4);

    private Health() {}

    static void answer(Services services, Connection connection, ClassicHttpRequest request, Reply reply)
            throws IOException, HttpException, Refusal {
        var model = DefaultModel.inUse(services.root());
        var address = EngineAddress.of(services.root(), model);
        if (address.isPresent()) {
            new Forwarding(
                            connection,
                            request,
                            new Body.Small(new byte[0]),
                            NamedModel.NONE,
                            model,
                            reply,
                            new TokenCount(false))
                    .run(address.orElseThrow(), PATIENCE);
        }
        if (reply.status() != 0) {
            return;
        }
        if (!services.leases().isUnloadedOnPurpose(model)) {
            throw Refusal.noEngine();
        }
        reply.json(200, "{\"status\":\"ok\"}");
    }
}
