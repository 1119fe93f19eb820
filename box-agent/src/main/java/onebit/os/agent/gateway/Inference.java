package onebit.os.agent.gateway;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import onebit.os.agent.accounts.Accounts;
import onebit.os.base.Failure;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.impl.DefaultContentLengthStrategy;

/** A request for a model: takes its body, chooses the model, waits for its engine, and has it forwarded. */
final class Inference {
    private static final Duration BETWEEN_TRIES = Duration.ofMillis(50);

    /** Retries for ten seconds, which is enough for systemd to restart an engine that was just killed. */
    private static final int MOST_TRIES = 200;

    private final Services services;
    private final Connection connection;
    private final ClassicHttpRequest request;
    private final Target target;
    private final Route route;
    private final Reply reply;
    private final TokenCount tokens;
    private final long arrival = System.nanoTime();
    private String model = "";

    Inference(Services services, Connection connection, ClassicHttpRequest request, Target target, Reply reply) {
        this.services = services;
        this.connection = connection;
        this.request = request;
        this.target = target;
        this.reply = reply;
        route = Route.of(target.path());
        tokens = new TokenCount(route != Route.MESSAGES);
    }

    void run() throws IOException, HttpException, Refusal {
        if (route != Route.OTHER && !services.engineRoutes().get().contains(route.path())) {
            throw new Refusal(
                    501,
                    "route_not_supported",
                    "This box's engine has no %s. It has: %s"
                            .formatted(
                                    route.path(),
                                    String.join(", ", services.engineRoutes().get())));
        }
        if (route != Route.OTHER && !request.getMethod().equals("POST")) {
            throw new Refusal(405, "method_not_allowed", route.path() + " takes only POST");
        }
        long length = DefaultContentLengthStrategy.INSTANCE.determineLength(request);
        services.underWay().begin();
        try (var body = services.spool().take(connection.client.bodyOf(request), length)) {
            reply.noteRequestIsRead();
            var named = nameIn(body);
            model = services.router().choose(named.name().isEmpty() ? target.model() : named.name(), route.kind());
            reply.noteModel(model);
            forward(new Forwarding(connection, request, body, named, model, reply, tokens));
        } finally {
            services.underWay().end();
        }
    }

    /** {@code status} differs from the reply's if the answer was cut short. */
    Accounts.Finished finished(String key, int status) {
        var first = tokens.firstToken();
        return new Accounts.Finished(
                key,
                model,
                route.path(),
                status,
                tokens.input(),
                tokens.output(status != reply.status()),
                first.isPresent() && reply.isStream()
                        ? Optional.of(Duration.ofNanos(first.orElseThrow() - arrival))
                        : Optional.empty(),
                Duration.ofNanos(System.nanoTime() - arrival));
    }

    private NamedModel nameIn(Body body) throws IOException, Refusal {
        if (route != Route.OTHER) {
            return NamedModel.inJson(body, route.needsMessages());
        }
        var type = request.getFirstHeader("Content-Type");
        if (type != null && type.getValue().startsWith("multipart/")) {
            return NamedModel.inForm(body);
        }
        // Some of the engine's own routes take an array, or nothing.
        return body.length() == 0 || body.open().read() == '[' ? NamedModel.NONE : NamedModel.inJson(body, false);
    }

    private void forward(Forwarding forwarding) throws IOException, Refusal {
        for (int tries = 0; tries < MOST_TRIES; tries++) {
            try (var lease = acquire()) {
                var outcome = forwarding.run(lease.address(), Poller.FOREVER);
                if (outcome == Forwarding.Outcome.BROKE_OFF || reply.status() >= 500) {
                    lease.suspect();
                }
                if (outcome == Forwarding.Outcome.ANSWERED) {
                    return;
                }
                // Do not retry, since this request may be what crashed the engine.
                if (outcome == Forwarding.Outcome.BROKE_OFF) {
                    throw new Refusal(502, "engine_ended", "The engine stopped before it answered; try again");
                }
            }
            connection.poller.pause(BETWEEN_TRIES);
        }
        throw Refusal.noEngine();
    }

    private Leases.Lease acquire() throws IOException, Refusal {
        try {
            return services.leases().acquire(model, connection.poller::hasClientGone);
        } catch (Failure e) {
            throw Refusal.of(e);
        } catch (IOException e) {
            throw connection.poller.hasClientGone() ? new ClientGone() : e;
        }
    }
}
