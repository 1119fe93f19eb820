package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.agent.machine.Durable;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.base.Task;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test plays both nginx and the engines, byte by byte. ServicesTest has the real ones. */
@Timeout(60)
class GatewayTest {
    private static final String KEY = "Authorization: Bearer Right-Key.123\r\n";
    private static final String STREAM = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

    @TempDir
    Path root;

    private final List<Closeable> open = new ArrayList<>();
    private ServerSocketChannel engine;

    private record Peer(SocketChannel channel) {
        Peer say(String text) throws IOException {
            Channels.newOutputStream(channel).write(text.getBytes(UTF_8));
            return this;
        }

        String until(String end) throws IOException {
            var text = new StringBuilder();
            var in = Channels.newInputStream(channel);
            while (!text.toString().endsWith(end)) {
                int next = in.read();
                assertThat(next).as("more after: %s", text).isNotNegative();
                text.append((char) next);
            }
            return text.toString();
        }

        String head() throws IOException {
            return until("\r\n\r\n");
        }

        String rest() throws IOException {
            return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
        }
    }

    @BeforeEach
    void start() throws IOException {
        Files.createDirectories(root.resolve("run/1bit-gateway"));
        setKey("Right-Key.123\n");
        use("real");
        engine = startEngine("real");
        var gateway = new Gateway(root);
        open.add(gateway);
        Task.start(gateway::serve);
    }

    @AfterEach
    void stop() throws IOException {
        IOUtils.close(open.toArray(Closeable[]::new));
    }

    private void setKey(String text) throws IOException {
        Durable.write(root.resolve("run/1bit/keys/api-key"), text, Durable.PRIVATE);
    }

    private void use(String model) throws IOException {
        Files.createDirectories(root.resolve("var/lib/1bit/models/" + model));
        Durable.link(root.resolve("var/lib/1bit/model"), "models/" + model);
    }

    private ServerSocketChannel startEngine(String model) throws IOException {
        var folder = Files.createDirectories(root.resolve("run/1bit-engines/" + model));
        var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(folder.resolve("api.sock")), 256);
        open.add(server);
        return server;
    }

    private Peer peer(SocketChannel channel) {
        open.add(channel);
        return new Peer(channel);
    }

    private Peer ask(String request) throws IOException {
        return peer(SocketChannel.open(UnixDomainSocketAddress.of(root.resolve(Gateway.SOCKET))))
                .say(request);
    }

    private Peer get(String path, String headers) throws IOException {
        return ask("GET %s HTTP/1.1\r\n%s\r\n".formatted(path, headers));
    }

    private Peer post(String body) throws IOException {
        return ask("POST /v1/chat/completions HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s"
                .formatted(KEY, body.length(), body));
    }

    private Peer reached(ServerSocketChannel server) throws IOException {
        return peer(server.accept());
    }

    private void awaitIdle() throws IOException {
        while (Files.exists(root.resolve(UnitEngines.BUSY))) {
            Task.sleep(Duration.ofMillis(1));
        }
    }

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
                .containsExactlyInAnyOrder(
                        "GET //a%20b/../c?d=| HTTP/1.1", "Host: 127.0.0.1", "Accept: a/b", "Connection: close");
        asked.say("HTTP/1.1 404 Not Found\r\nContent-Length: 2\r\n\r\n{}");
        assertThat(client.rest()).startsWith("HTTP/1.1 404 Not Found\r\n").endsWith("\r\n\r\n{}");
    }

    @ParameterizedTest
    @CsvSource({
        "/v1/models, Authorization: Bearer right-key.123",
        "/v1/models, Authorization: Bearer Right-Key.12",
        "/v1/models, Authorization: Bearer Right-Key.1234",
        "/v1/models, Authorization: Basic Right-Key.123",
        "/v1/models, X-Api-Key:",
        "/health/../props, A: b",
        "/healthz, A: b"
    })
    void allButHealthWantsTheExactKey(String path, String header) throws IOException {
        assertThat(get(path, header + "\r\n").rest())
                .startsWith("HTTP/1.1 401 ")
                .contains("WWW-Authenticate: Bearer", "invalid_api_key");
        engine.configureBlocking(false);
        assertThat(engine.accept()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "short", "has a space"})
    void anOddKeyShutsTheApi(String key) throws IOException {
        setKey(key + "\n");
        assertThat(get("/v1/models", "X-Api-Key: " + key + "\r\n").rest()).startsWith("HTTP/1.1 401 ");
    }

    @Test
    void aNewKeyWorksAtOnceAndARunningAnswerFinishes() throws IOException {
        var client = post("{}");
        var answering = reached(engine).say(STREAM + "3\r\none\r\n");
        client.until("one");

        setKey("Another-Key\n");
        assertThat(post("{}").rest()).startsWith("HTTP/1.1 401 ");
        get("/props", "X-Api-Key: Another-Key\r\n");
        assertThat(reached(engine).head()).startsWith("GET /props ");

        answering.say("3\r\ntwo\r\n0\r\n\r\n");
        assertThat(client.rest()).endsWith("two\r\n0\r\n\r\n");
    }

    @Test
    void eachPieceGoesOnAsItComesInBothDirections() throws IOException {
        var client = ask("POST /x HTTP/1.1\r\n" + KEY + "Transfer-Encoding: chunked\r\n\r\n3\r\none\r\n");
        var asked = reached(engine);
        asked.until("one");
        client.say("3\r\ntwo\r\n0\r\n\r\n");
        asked.until("two\r\n0\r\n\r\n");

        asked.say("HTTP/1.1 200 OK\r\n\r\n");
        client.head();
        asked.say("first");
        client.until("first");
        asked.say("last").channel().close();
        assertThat(client.rest()).isEqualTo("last");
    }

    @Test
    void theLargestBodyIsNeverHeld() throws IOException {
        int length = 256 << 20;
        var client = ask("POST /x HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n".formatted(KEY, length));
        var asked = reached(engine);
        asked.head();
        pump(client, asked, length);
        asked.say("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n".formatted(length / 8));
        client.head();
        pump(asked, client, length / 8);
    }

    /** The reader is the slower, so a gateway that kept reading would let the writer run ahead. */
    private static void pump(Peer from, Peer to, long length) throws IOException {
        var sent = new AtomicLong();
        var sending = Task.start(() -> {
            while (sent.get() < length) {
                sent.addAndGet(from.channel().write(ByteBuffer.allocate(1 << 16)));
            }
            return true;
        });
        var buffer = ByteBuffer.allocateDirect(4096);
        long mostHeld = 0;
        for (long received = 0; received < length; received += to.channel().read(buffer.clear())) {
            mostHeld = Math.max(mostHeld, sent.get() - received);
        }
        sending.await();
        assertThat(mostHeld).isLessThan(8 << 20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"while it sends", "during the prompt", "during the answer"})
    void aClientThatVanishesFreesTheEngine(String when) throws IOException {
        var client = ask(
                "POST /x HTTP/1.1\r\n" + KEY + "Content-Length: 4\r\n\r\n" + (when.endsWith("sends") ? "ab" : "cdab"));
        var asked = reached(engine);
        asked.until("ab");
        if (when.endsWith("answer")) {
            asked.say(STREAM + "3\r\none\r\n");
            client.until("one");
        }
        assertThat(root.resolve(UnitEngines.BUSY)).exists();

        client.channel().close();

        assertThat(asked.rest()).isEmpty();
        awaitIdle();
    }

    @Test
    void anAnswerThatBreaksOffDoesNotLookWhole() throws IOException {
        var client = post("{}");
        var asked = reached(engine);
        asked.until("{}");
        asked.say(STREAM + "3\r\none\r\n").channel().close();
        assertThat(client.rest()).endsWith("3\r\none\r\n");
    }

    @Test
    void anEarlyAnswerArrivesThoughTheBodyIsStillBeingSent() throws IOException {
        var body = "x".repeat(4 << 20);
        var head = "POST /x HTTP/1.1\r\n%sContent-Length: " + body.length() + "\r\n\r\n";
        assertThat(ask(head.formatted("")).say(body).rest()).startsWith("HTTP/1.1 401 ");

        var client = ask(head.formatted(KEY));
        var asked = reached(engine);
        asked.head();
        asked.say("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
                .channel()
                .close();
        assertThat(client.say(body).rest()).startsWith("HTTP/1.1 413 ");
    }

    @Test
    void aClientIsToldToRetryUntilTheModelHasLoaded() throws IOException {
        var loading = get("/health", "");
        reached(engine).say("HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n");
        assertThat(loading.rest()).startsWith("HTTP/1.1 503 ").contains("Retry-After: 1");
        assertThat(root.resolve(UnitEngines.BUSY)).doesNotExist();

        var dying = post("{}");
        reached(engine).channel().close();
        engine.close();
        var dead = post("{}").rest();
        use("other");
        assertThat(List.of(
                        dying.rest(),
                        dead,
                        post("{}").rest(),
                        get("/health", "").rest()))
                .allSatisfy(answer -> assertThat(answer)
                        .startsWith("HTTP/1.1 503 ")
                        .contains("Retry-After: 1", "The engine is not running yet"));
    }

    @Test
    void headGetsNoBody() throws IOException {
        var client = ask("HEAD /health HTTP/1.1\r\n\r\n");
        reached(engine).say(STREAM);
        assertThat(client.rest()).startsWith("HTTP/1.1 200 ").endsWith("close\r\n\r\n");
    }

    @Test
    void besideAModelTheProbeAnswersOnlyByName() throws IOException {
        var probe = startEngine("probe");
        Durable.link(root.resolve("run/1bit/model"), "probe");
        for (var body : List.of(
                "{}",
                "{\"model\":\"gpt-4o\"}",
                "{\"messages\":[{\"model\":\"probe\"}],\"model\":7}",
                "{\"a\":\"" + "x".repeat(70_000) + "\"}",
                "not JSON")) {
            post(body);
            assertBody(reached(engine), body);
        }
        var named = "{\"messages\":[{\"model\":\"real\"}], \"model\" : \"probe\"}";
        post(named);
        assertBody(reached(probe), named);

        engine.close();
        assertThat(post("{}").rest()).startsWith("HTTP/1.1 503 ");
        assertThat(get("/health", "").rest()).startsWith("HTTP/1.1 503 ");

        Files.delete(root.resolve("var/lib/1bit/model"));
        post("{}");
        assertBody(reached(probe), "{}");
    }

    private static void assertBody(Peer asked, String body) throws IOException {
        asked.head();
        assertThat(Channels.newInputStream(asked.channel()).readNBytes(body.length()))
                .asString(UTF_8)
                .isEqualTo(body);
    }

    @Test
    void anEngineWithNoUnixSocketIsFoundAtItsOwnAddress() throws IOException {
        long pid = ProcessHandle.current().pid();
        var host = "127.%d.%d.%d".formatted(64 + (pid >> 16), pid >> 8 & 255, pid & 255);
        var overTcp = ServerSocketChannel.open().bind(new InetSocketAddress(host, 8001));
        open.add(overTcp);
        Durable.write(root.resolve("run/1bit-engines/tried/host"), host + "\n", Durable.PUBLIC);
        Durable.link(root.resolve("run/1bit/model"), "/var/lib/1bit/models/tried");
        post("{}");
        assertBody(reached(overTcp), "{}");
    }

    @Test
    void manyStreamsEachGetTheirOwnAnswer() throws IOException {
        var clients = new ArrayList<Peer>();
        for (int index = 0; index < 200; index++) {
            clients.add(post("<" + index + ">"));
        }
        for (int index = 0; index < 200; index++) {
            var asked = reached(engine);
            asked.head();
            asked.say("HTTP/1.1 200 OK\r\n\r\n" + asked.until(">"));
        }
        for (int index = 0; index < 200; index++) {
            assertThat(clients.get(index).until(">")).endsWith("\n<" + index + ">");
            assertThat(root.resolve(UnitEngines.BUSY)).exists();
            clients.get(index).channel().close();
        }
        awaitIdle();
    }
}
