package onebit.os.agent.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.util.Optional;
import onebit.os.agent.accounts.Accounts.Finished;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.agent.testing.TestBox;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Json;
import onebit.os.base.TryLater;
import onebit.os.profile.BoxProfile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One request's way through the gateway, and its errors. */
class GatewayTest extends GatewayCase {
    private static final String TOKEN = "data: {\"choices\":[{\"delta\":{\"content\":\"one\"}}]}\n\n";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Authorization: Bearer Right-Key.123",
                "authorization: bearer  Right-Key.123",
                "x-api-key: Right-Key.123"
            })
    void theEngineGetsALocalRequestWithoutTheKey(String header) throws IOException {
        var client = get(
                "//a%20b/../c?d=|", header + "\r\nHost: box.local\r\nOrigin: http://chat.example\r\nAccept: a/b\r\n");
        var asked = reached(engine);
        assertThat(asked.head().strip().lines())
                .containsExactlyInAnyOrder("GET //a%20b/../c?d=| HTTP/1.1", "Host: 127.0.0.1", "Accept: a/b");
        asked.answer(200, "{}");
        assertThat(client.message())
                .startsWith("HTTP/1.1 200 ")
                .contains("X-1bit-Model: real")
                .endsWith("\r\n\r\n{}");
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/models, Authorization: Bearer right-key.123",
        "/v1/models, Authorization: Bearer Right-Key.12",
        "/v1/models, Authorization: Bearer Right-Key.1234",
        "/v1/models, Authorization: Basic Right-Key.123",
        "/v1/models, X-Api-Key:",
        "/metrics, A: b",
        "/box/v1/status, A: b",
        "/v1/health, A: b",
        "/health/../props, A: b",
        "/healthz, A: b"
    })
    void allButHealthWantsTheExactKey(String path, String header) throws Exception {
        assertThat(get(path, header + "\r\n").message())
                .startsWith("HTTP/1.1 401 ")
                .contains("WWW-Authenticate: Bearer", "invalid_api_key");
        assertThat(finished.take()).returns("", Finished::key).returns(401, Finished::status);
        assertNoEngineWasAsked();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "short", "has a space"})
    void anOddKeyShutsTheApi(String key) throws IOException {
        setKey(key + "\n");
        assertThat(get("/v1/models", "X-Api-Key: " + key + "\r\n").head()).startsWith("HTTP/1.1 401 ");
    }

    @Test
    void aNewKeyWorksAtOnceAndARunningAnswerFinishes() throws IOException {
        var client = post(CHAT, HELLO);
        var answering = asked().beginStream().chunk("one");
        client.until("one");

        setKey("Another-Key\n");
        assertThat(post(CHAT, HELLO).head()).startsWith("HTTP/1.1 401 ");
        get("/props", "X-Api-Key: Another-Key\r\n");
        assertThat(reached(engine).head()).startsWith("GET /props ");

        answering.chunk("two").chunk("");
        client.until("two\r\n0\r\n\r\n");
    }

    @Test
    void aBodyInChunksGetsALengthAndAnAnswerWithNoLengthGetsChunks() throws IOException {
        var client = ask("POST /x HTTP/1.1\r\n" + KEY + "Transfer-Encoding: chunked\r\n\r\n")
                .chunk("{\"model\":")
                .chunk("\"o3\"}")
                .chunk("");
        var asked = reached(engine);
        assertThat(asked.message()).doesNotContain("chunked").endsWith("\n{\"model\":\"real\"}");

        asked.say("HTTP/1.1 200 OK\r\n\r\n");
        client.head();
        asked.say("first");
        client.until("first");
        asked.say("last").channel().close();
        client.until("last\r\n0\r\n\r\n");
    }

    @Test
    void requestsInARowShareTheirConnectionsUntilTheEngineClosesIts() throws IOException {
        var client = post(CHAT, HELLO);
        var first = asked().answer(200, "1");
        assertThat(client.body()).isEqualTo("1");

        client.say(posting(CHAT, HELLO));
        first.message();
        first.answer(200, "2").channel().close();
        assertThat(client.body()).isEqualTo("2");

        client.say(posting(CHAT, HELLO));
        var second = asked().answer(200, "3");
        assertThat(client.body()).isEqualTo("3");

        // An idle one is closed, since it holds a thread of the engine's.
        assertThat(second.rest()).isEmpty();
        assertThat(client.say("GET /v1/models HTTP/1.0\r\n" + KEY + "\r\n").rest())
                .contains("\"id\":\"real\"");
    }

    @Test
    void theAccountsGetAStreamsTokens() throws Exception {
        var client = post("/chat/completions", HELLO);
        asked().beginStream()
                .chunk(TOKEN)
                .chunk("data: {\"timings\":{\"cache_n\":3,\"prompt_n\":4,\"predicted_n\":2}}\n\n")
                .chunk("");
        client.until("\r\n0\r\n\r\n");
        var request = finished.take();
        assertThat(request)
                .isEqualTo(new Finished("default", "real", CHAT, 200, 7, 2, request.firstToken(), request.whole()));
        assertThat(request.firstToken().orElseThrow()).isPositive().isLessThan(request.whole());
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/chat/completions, 'data: {\"error\":{\"message\":\"The engine stopped during'",
        "/v1/messages, 'data: {\"type\":\"error\",\"error\":{\"type\":\"api_error\"'"
    })
    void anAnswerThatBreaksOffSaysSoAndDoesNotLookWhole(String path, String event) throws Exception {
        var client = post(path, HELLO);
        asked().beginStream().chunk(TOKEN).channel().close();
        assertThat(client.rest()).contains(TOKEN, event).endsWith("}}\n\n\r\n");
        assertThat(finished.take()).returns(502, Finished::status).returns(1L, Finished::outputTokens);
        assertThat(leases.suspicions).hasValue(1);
    }

    @Test
    void aRequestThatEndedItsEngineIsNotSentAgain() throws IOException {
        var client = post(CHAT, HELLO);
        asked().channel().close();
        assertThat(client.message()).startsWith("HTTP/1.1 502 ").contains("engine_ended");
        assertThat(leases.given).hasValue(1);
    }

    @Test
    void aRequestWaitsForAnEngineThatIsStartingAgain() throws IOException {
        engine.close();
        var client = post(CHAT, HELLO);
        until(() -> leases.given.get() > 1);
        Files.delete(root.resolve("run/1bit-engines/real/api.sock"));
        engine = startEngine("real");
        asked().answer(503, "{\"error\":{\"message\":\"Loading model\"}}");

        var asked = reached(engine);
        assertThat(asked.body()).isEqualTo(HELLO);
        asked.answer(200, "{}");
        assertThat(client.head()).startsWith("HTTP/1.1 200 ");
    }

    @Test
    void aModelThatCannotBeHadGivesTheReason() throws IOException {
        leases.failure = new TryLater("no \"room\"", "wait");
        assertThat(post(CHAT, HELLO).message())
                .startsWith("HTTP/1.1 503 ")
                .contains("Retry-After: 1", "no \\\"room\\\"; wait");
        leases.failure = new BadInput("too large", "use another");
        assertThat(post(CHAT, HELLO).message()).startsWith("HTTP/1.1 400 ").contains("too large");
        leases.failure = new Failed("it crashed", "look");
        assertThat(post("/v1/messages", HELLO).message())
                .startsWith("HTTP/1.1 500 ")
                .endsWith("{\"type\":\"error\",\"error\":{\"type\":\"api_error\",\"message\":\"it crashed; look\"}}");
    }

    @Test
    void anEnginesErrorGetsTheShapeOfTheClientsApi() throws IOException {
        var error = "{\"error\":{\"code\":400,\"message\":\"too \\\"long\\\"\",\"type\":\"exceed\",\"n_ctx\":8}}";
        var client = post(CHAT, HELLO);
        asked().answer(400, error);
        assertThat(client.body()).isEqualTo(error);

        client.say(posting("/v1/messages?beta=true", HELLO));
        asked().answer(400, error);
        assertThat(client.body()).isEqualTo("""
                {"type":"error","error":{"type":"invalid_request_error","message":"too \\"long\\""}}""");
        assertThat(leases.suspicions).hasValue(0);

        client.say(posting(CHAT, HELLO));
        asked().answer(500, "");
        assertThat(client.body()).isEqualTo("""
                {"error":{"message":"The engine answered: Reason","type":"server_error","param":null,"code":"engine_error"}}""");
        until(() -> leases.suspicions.get() == 1);

        client.say(posting("/v1/messages", HELLO));
        asked().beginStream()
                .chunk("event: error\ndata: {\"code\":500,\"message\":\"lost\",\"type\":\"server_error\"}\n\n");
        assertThat(client.until("}\n\n")).endsWith("""
                event: error
                data: {"type":"error","error":{"type":"api_error","message":"lost"}}

                """);
    }

    @Test
    void aRouteThatTheEngineLacksSaysSo() throws IOException {
        assertThat(post("/v1/messages/count_tokens", HELLO).message())
                .startsWith("HTTP/1.1 501 ")
                .contains("{\"type\":\"error\"", "engine has no /v1/messages/count_tokens");
        assertThat(get(CHAT, KEY).head()).startsWith("HTTP/1.1 405 ");
        assertThat(post("/v1/models", "{}").head()).startsWith("HTTP/1.1 405 ");
        assertNoEngineWasAsked();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "not JSON",
                "[]",
                "{}",
                "{\"messages\":\"hello\"}",
                "{\"messages\":[\"cut",
                "{\"messages\":[\"\\x\"]}",
                "{\"messages\":[]} {}",
                "{\"messages\":[],\"model\":7}"
            })
    void aBadBodyLoadsNothing(String body) throws IOException {
        assertThat(post(CHAT, body).message()).startsWith("HTTP/1.1 400 ").contains("invalid_request_error");
        assertNoEngineWasAsked();
    }

    @Test
    void anEarlyAnswerArrivesThoughTheBodyIsStillBeingSent() throws IOException {
        var request = posting("/x", "{\"a\":\"" + "x".repeat(4 << 20) + "\"}");
        assertThat(ask(request.replace(KEY, "")).rest()).startsWith("HTTP/1.1 401 ");

        var client = ask(request);
        var asked = reached(engine);
        asked.head();
        asked.answer(413, "").channel().close();
        assertThat(client.head()).startsWith("HTTP/1.1 413 ");
    }

    @Test
    void healthAsksOnlyAnEngineThatRuns() throws IOException {
        var client = ask("HEAD /health HTTP/1.1\r\nConnection: close\r\n\r\n");
        reached(engine).say("HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n");
        assertThat(client.rest())
                .startsWith("HTTP/1.1 200 ")
                .endsWith("close\r\n\r\n")
                .doesNotContain("real");

        var loading = get("/health", "");
        reached(engine).answer(503, "");
        assertThat(loading.message()).startsWith("HTTP/1.1 503 ").contains("Retry-After: 1");

        engine.close();
        assertThat(get("/health", "").head()).startsWith("HTTP/1.1 503 ");
        leases.unloadedOnPurpose = true;
        assertThat(get("/health", "").body()).isEqualTo("{\"status\":\"ok\"}");

        assertNoEngineWasAsked();
        assertThat(root.resolve(UnitEngines.BUSY)).doesNotExist();
        assertThat(finished).isEmpty();
    }

    @Test
    void metricsAreTheGatewaysOwn() throws IOException {
        write(BoxProfile.PATH.substring(1), Json.pretty(TestBox.image("1", Optional.empty())));
        assertThat(get("/metrics", KEY).message()).startsWith("HTTP/1.1 200 ").contains("# TYPE ");
        assertThat(get("/box/v1/status", KEY).head()).startsWith("HTTP/1.1 403 ");
        assertNoEngineWasAsked();
    }

    @Test
    void anEngineWithNoUnixSocketIsFoundAtItsOwnAddress() throws IOException {
        long pid = ProcessHandle.current().pid();
        var host = "127.%d.%d.%d".formatted(64 + (pid >> 16), pid >> 8 & 255, pid & 255);
        var overTcp = ServerSocketChannel.open().bind(new InetSocketAddress(host, 8001));
        open.add(overTcp);
        Files.delete(root.resolve("run/1bit-engines/real/api.sock"));
        write("run/1bit-engines/real/host", host + "\n");
        post(CHAT, HELLO);
        assertThat(reached(overTcp).body()).isEqualTo(HELLO);
    }
}
