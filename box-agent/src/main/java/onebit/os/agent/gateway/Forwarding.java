package onebit.os.agent.gateway;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;

/** Carries one request to an engine and its answer back, both as they come and with no time limit. */
record Forwarding(HttpChannel client, HttpChannel engine, Executor threads) {
    /** The engines trust only requests that look local, and have no need of the key. */
    private static final List<String> NOT_FOR_ENGINES = List.of("Origin", "Authorization", "X-Api-Key", "Expect");

    void run(ClassicHttpRequest request, InputStream body) throws IOException, HttpException {
        var clientHasGone = new Semaphore(0);
        threads.execute(() -> {
            try {
                sendAndWatch(request, body);
            } finally {
                // Only this makes an engine give up a long prompt that nobody waits for.
                engine.close();
                clientHasGone.release();
            }
        });
        answer(request);
        client.finishSending();
        // An engine can answer before it has read the body. nginx must still be able to write the rest.
        engine.close();
        clientHasGone.acquireUninterruptibly();
    }

    private void sendAndWatch(ClassicHttpRequest request, InputStream body) {
        NOT_FOR_ENGINES.forEach(request::removeHeaders);
        request.setHeader("Host", "127.0.0.1");
        request.setVersion(null);
        try {
            engine.send(request, body);
        } catch (IOException | HttpException _) {
            // Either the engine has stopped reading, and its answer says why, or the client has gone.
        }
        client.awaitEnd();
    }

    private void answer(ClassicHttpRequest request) throws IOException, HttpException {
        ClassicHttpResponse response;
        try {
            response = engine.readResponse();
        } catch (IOException | HttpException _) {
            Refusal.NO_ENGINE.send(client, request);
            return;
        }
        response.removeHeaders("Keep-Alive");
        if (response.getCode() == 503 && !response.containsHeader("Retry-After")) {
            response.setHeader("Retry-After", "1");
        }
        if (request.getMethod().equals("HEAD") || response.getCode() == 204 || response.getCode() == 304) {
            client.sendHead(response);
        } else {
            client.send(response, engine.bodyOf(response));
        }
    }
}
