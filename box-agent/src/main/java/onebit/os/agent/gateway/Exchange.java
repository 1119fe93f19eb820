package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.serving.KeyInForce;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;

/** One request: checks its key, chooses its engine, and has it forwarded. */
record Exchange(Path root, HttpChannel client, Executor threads, RequestsUnderWay underWay) {
    private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+)");

    void run() {
        try {
            var request = client.readRequest();
            var body = client.bodyOf(request);
            if (request.getPath().equals("/health") || request.getPath().startsWith("/health?")) {
                forward(request, body, DefaultModel.forClients(root));
            } else if (hasTheKey(request)) {
                underWay.begin();
                try {
                    route(request, body);
                } finally {
                    underWay.end();
                }
            } else {
                refuse(request, Refusal.NO_KEY);
            }
        } catch (IOException | HttpException _) {
            // The client has gone, or the engine has in the middle of its answer. Closing tells the other.
        }
    }

    private boolean hasTheKey(ClassicHttpRequest request) throws IOException {
        var bearer = BEARER.matcher(header(request, "Authorization"));
        // Anthropic's clients send the second.
        var presented = bearer.matches() ? bearer.group(1) : header(request, "X-Api-Key");
        var key = KeyInForce.read(root);
        return key.isPresent()
                && MessageDigest.isEqual(
                        presented.getBytes(UTF_8), key.orElseThrow().getBytes(UTF_8));
    }

    private void route(ClassicHttpRequest request, InputStream body) throws IOException, HttpException {
        var model = DefaultModel.forClients(root);
        if (!model.equals(DefaultModel.PROBE) && EngineAddress.isStarted(root, DefaultModel.PROBE)) {
            var named = NamedModel.in(body);
            forward(request, named.body(), named.name().equals(DefaultModel.PROBE) ? DefaultModel.PROBE : model);
        } else {
            forward(request, body, model);
        }
    }

    private void forward(ClassicHttpRequest request, InputStream body, String model) throws IOException, HttpException {
        var engine = connect(model);
        if (engine.isEmpty()) {
            refuse(request, Refusal.NO_ENGINE);
            return;
        }
        try (var channel = engine.orElseThrow()) {
            new Forwarding(client, channel, threads).run(request, body);
        }
    }

    private Optional<HttpChannel> connect(String model) {
        try {
            var address = EngineAddress.of(root, model);
            return address.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new HttpChannel(SocketChannel.open(address.orElseThrow())));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private void refuse(ClassicHttpRequest request, Refusal refusal) throws IOException, HttpException {
        refusal.send(client, request);
        client.finishSending();
        // If nginx could not write the rest of the body, it would send an error of its own instead.
        client.awaitEnd();
    }

    private static String header(ClassicHttpRequest request, String name) {
        var header = request.getFirstHeader(name);
        return header == null ? "" : header.getValue();
    }
}
