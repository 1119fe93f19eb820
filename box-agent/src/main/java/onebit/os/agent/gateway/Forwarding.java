package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;

/** Carries one request to a model's engine, and the answer back as it comes. */
record Forwarding(
        Connection connection,
        ClassicHttpRequest request,
        Body body,
        NamedModel named,
        String model,
        Reply reply,
        TokenCount tokens) {
    enum Outcome {
        ANSWERED,
        /** The engine does not listen or still loads. It has not begun the work, and the client has been sent nothing. */
        NOT_READY,
        /** The engine ended before its answer did. */
        BROKE_OFF
    }

    /**
     * Headers that are not forwarded. The engines trust only requests that look local, and do not need the key. The
     * tokens of a compressed answer could not be counted. Given a conversation id, llama-server would keep generating
     * after the client disconnected, and keep the answer.
     */
    private static final Set<String> NOT_FOR_ENGINES = Set.of(
            "host",
            "origin",
            "authorization",
            "x-api-key",
            "x-real-ip",
            "accept-encoding",
            "x-conversation-id",
            "expect",
            "connection",
            "content-length",
            "transfer-encoding");

    private static final int LONGEST_ERROR = 64 << 10;
    private static final String ERROR_EVENT = "event: error\ndata: ";

    /**
     * Closes the engine's connection if the client disconnected, which makes the engine cancel the request.
     *
     * @param patience how long the engine may be silent
     */
    Outcome run(SocketAddress address, Duration patience) throws ClientGone {
        HttpChannel engine;
        try {
            engine = connection.toEngine(model, address, patience);
        } catch (ClientGone e) {
            throw e;
        } catch (IOException _) {
            return Outcome.NOT_READY;
        }
        boolean reusable = false;
        try {
            boolean sent = send(engine);
            var response = engine.readResponse();
            if (response.getCode() == 503) {
                return Outcome.NOT_READY;
            }
            body.close();
            // llama-server closes the connection after a stream, without saying so.
            boolean staysOpen = sent && response.containsHeader("Content-Length") && !Reply.asksToClose(response);
            var answer = reply.hasBody(response) ? engine.bodyOf(response) : InputStream.nullInputStream();
            if (response.getCode() >= 400) {
                passError(response, new String(answer.readNBytes(LONGEST_ERROR), UTF_8));
            } else {
                pass(response, answer, engine);
                reusable = staysOpen;
            }
            return Outcome.ANSWERED;
        } catch (ClientGone e) {
            throw e;
        } catch (IOException | HttpException _) {
            return Outcome.BROKE_OFF;
        } finally {
            if (reusable) {
                connection.keep(model, address, engine);
            } else {
                engine.close();
            }
        }
    }

    private boolean send(HttpChannel engine) throws ClientGone, HttpException {
        var head = new BasicClassicHttpRequest(request.getMethod(), null, null, request.getPath());
        for (var header : request.getHeaders()) {
            if (!NOT_FOR_ENGINES.contains(header.getName().toLowerCase(Locale.ROOT))) {
                head.addHeader(header);
            }
        }
        head.addHeader("Host", "127.0.0.1");
        if (body.length() > 0 || request.getMethod().equals("POST")) {
            head.addHeader("Content-Length", named.lengthWith(model, body));
        }
        try {
            engine.writeHead(head);
            var out = engine.writeBody(false);
            named.copy(body, model, out, connection.piece);
            out.close();
            return true;
        } catch (ClientGone e) {
            throw e;
        } catch (IOException _) {
            // The engine has stopped reading, and its answer may say why.
            return false;
        }
    }

    /** llama-server's errors have OpenAI's shape on every route, but those of its HTTP library have no body. */
    private void passError(ClassicHttpResponse response, String text) throws IOException, HttpException {
        var dialect = Dialect.of(request);
        var message = JsonText.find(text, "message");
        var said = message.isEmpty() ? "The engine answered: " + response.getReasonPhrase() : message.getFirst();
        reply.json(
                response,
                dialect == Dialect.OPENAI && !message.isEmpty()
                        ? text
                        : dialect.error(response.getCode(), "engine_error", said));
    }

    private void pass(ClassicHttpResponse response, InputStream answer, HttpChannel engine)
            throws IOException, HttpException {
        var out = reply.begin(response);
        boolean reshapesErrors = reply.isStream() && Dialect.of(request) == Dialect.ANTHROPIC;
        var piece = connection.piece;
        boolean betweenEvents = true;
        try {
            for (int count; (count = answer.read(piece)) >= 0; ) {
                betweenEvents = count > 1 && piece[count - 1] == '\n' && piece[count - 2] == '\n';
                try {
                    if (!(reshapesErrors && betweenEvents && reshapeError(piece, count, out))) {
                        out.write(piece, 0, count);
                    }
                    if (!engine.hasInput()) {
                        out.flush();
                    }
                } finally {
                    // This comes last so that the client does not wait for it.
                    tokens.read(piece, count);
                }
            }
        } catch (ClientGone e) {
            throw e;
        } catch (IOException e) {
            if (reply.isStream() && betweenEvents) {
                out.write(Dialect.of(request)
                        .errorEvent(502, "engine_ended", "The engine stopped during this answer; try again")
                        .getBytes(UTF_8));
            }
            out.flush();
            throw e;
        }
        reply.end(out);
    }

    /** llama-server sends an error as a chunk of its own, and without the envelope that Anthropic's clients expect. */
    private static boolean reshapeError(byte[] piece, int count, OutputStream out) throws IOException {
        if (!new String(piece, 0, Math.min(count, ERROR_EVENT.length()), UTF_8).equals(ERROR_EVENT)) {
            return false;
        }
        var json = new String(piece, ERROR_EVENT.length(), count - ERROR_EVENT.length(), UTF_8);
        var message = String.join("", JsonText.find(json, "message"));
        out.write(Dialect.ANTHROPIC.errorEvent(500, "engine_error", message).getBytes(UTF_8));
        return true;
    }
}
