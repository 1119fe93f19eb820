package onebit.os.agent.gateway;

import java.io.IOException;
import java.io.InterruptedIOException;
import onebit.os.agent.keys.KeyVerdict;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.management.Management;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ConnectionClosedException;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.MalformedChunkCodingException;

/** One request: checks its key, has the right part answer it, and reports it to the accounts. */
final class Exchange {
    private static final String MODELS = "/v1/models";

    /** nginx's number for a client that went away first. */
    private static final int CLIENT_GONE = 499;

    private final Services services;
    private final Connection connection;
    private final ClassicHttpRequest request;
    private final Target target;
    private final Reply reply;
    private final Inference inference;
    private String key = "";
    private boolean counts = true;

    Exchange(Services services, Connection connection, ClassicHttpRequest request) {
        this.services = services;
        this.connection = connection;
        this.request = request;
        target = Target.of(request.getPath());
        reply = new Reply(connection.client, request);
        inference = new Inference(services, connection, request, target, reply);
    }

    /** Returns whether the connection can carry another request. */
    boolean run() throws IOException, HttpException {
        int status = CLIENT_GONE;
        try {
            status = answerOrRefuse();
        } finally {
            if (counts) {
                services.accounts().finished(inference.finished(key, status));
            }
        }
        if (reply.isWhole() && !reply.keepsConnection()) {
            // Drain the request's body. If nginx could not write all of it, nginx would send its own error instead.
            connection.client.finish();
        }
        return reply.isWhole() && reply.keepsConnection();
    }

    private int answerOrRefuse() throws IOException, HttpException {
        try {
            answer();
            return reply.status();
        } catch (Refusal e) {
            return refuse(e);
        } catch (ClientGone | InterruptedIOException | ConnectionClosedException | MalformedChunkCodingException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            // The message of an unforeseen exception could quote a prompt.
            Journal.error("a request failed: "
                    + (e instanceof IOException ? e : e.getClass().getName() + " at " + e.getStackTrace()[0]));
            return refuse(new Refusal(500, "gateway_error", "The gateway failed; `1bit-os box HOST logs` says why"));
        }
    }

    private int refuse(Refusal refusal) throws IOException, HttpException {
        // Once an answer has begun, the only way to signal an error is to leave it unfinished.
        if (reply.status() == 0) {
            reply.json(refusal.status(), refusal.in(Dialect.of(request)));
        }
        return refusal.status();
    }

    private void answer() throws IOException, HttpException, Refusal {
        if (target.path().equals("/health")) {
            health();
            return;
        }
        var caller = Management.isClaim(request) ? KeyVerdict.Caller.VISITOR : caller();
        key = caller.key();
        if (Management.answers(request)) {
            manage(caller);
        } else if (target.path().equals("/v1/health")) {
            health();
        } else if (target.path().equals(MODELS) || target.path().equals("/models")) {
            reply.json(200, modelList().all());
        } else if (target.path().startsWith(MODELS + "/")) {
            reply.json(200, modelList().one(target.path().substring(MODELS.length() + 1)));
        } else {
            inference.run();
        }
    }

    private KeyVerdict.Caller caller() throws IOException, Refusal {
        var verdict = services.keys().check(request);
        if (verdict instanceof KeyVerdict.Caller caller) {
            return caller;
        }
        throw verdict == KeyVerdict.Refused.NO_KEY
                ? new Refusal(401, "invalid_api_key", "Send the key of this box as: Authorization: Bearer KEY")
                : new Refusal(429, "too_many_wrong_keys", "Too many wrong keys have come from this address");
    }

    private void health() throws IOException, HttpException, Refusal {
        counts = false;
        requireGet();
        Health.answer(services, connection, request, reply);
    }

    private ModelList modelList() throws IOException, Refusal {
        requireGet();
        return new ModelList(services.router(), Dialect.of(request));
    }

    private void requireGet() throws Refusal {
        if (!request.getMethod().equals("GET") && !request.getMethod().equals("HEAD")) {
            throw new Refusal(405, "method_not_allowed", "This path takes only GET");
        }
    }

    private void manage(KeyVerdict.Caller caller) throws IOException, HttpException {
        counts = false;
        try (var answer = services.management().answer(request, connection.client.bodyOf(request), caller)) {
            var out = reply.begin(answer.head());
            for (int count;
                    reply.hasBody(answer.head()) && (count = answer.body().read(connection.piece)) >= 0; ) {
                out.write(connection.piece, 0, count);
                // A job's progress can take an hour.
                out.flush();
            }
            reply.end(out);
        }
    }
}
