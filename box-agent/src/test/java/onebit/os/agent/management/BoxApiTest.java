package onebit.os.agent.management;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import onebit.os.agent.accounts.Counters;
import onebit.os.agent.calls.SocketServer;
import onebit.os.agent.keys.KeyVerdict.Caller;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.KeyRequest;
import onebit.os.api.Message;
import onebit.os.api.SystemRequest;
import onebit.os.base.Task;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The agent behind it takes the test for root, so each refusal here is the gateway's own. */
class BoxApiTest {
    private static final Caller ADMIN = new Caller("ann", true);

    private TestBox box;
    private ServerSocketChannel socket;

    @BeforeEach
    void start() throws IOException {
        box = new TestBox().boot();
        socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(box.path("/run/1bit/agent.sock")));
        Task.start(() -> {
            new SocketServer(box.agent.dispatcher, System.getProperty("user.name")).serve(socket);
            return true;
        });
    }

    @AfterEach
    void stop() throws IOException {
        socket.close();
        box.close();
    }

    private Answer open(Caller caller, String line, String origin, String body) throws IOException {
        var words = line.split(" ", 2);
        var request = new BasicHttpRequest(words[0], null, null, words[1]);
        request.setHeader("Host", "box.local:8000");
        if (!origin.isEmpty()) {
            request.setHeader("Origin", origin);
        }
        assertThat(Management.answers(request)).isTrue();
        return new Management(box.path("/"), new Counters(box.path("/")))
                .answer(request, new ByteArrayInputStream(body.getBytes(UTF_8)), caller);
    }

    private String send(Caller caller, String line, String origin, String body) throws IOException {
        try (var answer = open(caller, line, origin, body)) {
            return answer.head().getCode() + " " + new String(answer.body().readAllBytes(), UTF_8);
        }
    }

    @Test
    void onlyAnAdminGetsThrough() throws IOException {
        assertThat(send(new Caller("default", false), "POST /box/v1/reboot", "", ""))
                .startsWith("403")
                .contains("--admin");
        assertThat(box.systemd.log).doesNotContain("reboot");
        assertThat(send(ADMIN, "POST /box/v1/reboot", "http://box.local:8000", ""))
                .isEqualTo("200 {\"type\":\"result\",\"value\":{\"text\":\"Restarting.\"}}\n");
        assertThat(box.systemd.log).contains("reboot");
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "http://other.example", "http://box.local", "http://box.local:8000.example"})
    void noOtherOriginGetsThrough(String origin) throws IOException {
        assertThat(send(ADMIN, "POST /box/v1/reboot", origin, "")).startsWith("403");
        assertThat(box.systemd.log).doesNotContain("reboot");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET /box/v1/status?x=1   | ''                         | 200
            POST /box/v1/usage       | {"days":7,"by":["key"]}    | 200
            POST /box/v1/usage       | {"days":0}                 | 400
            POST /box/v1/usage       | {"weeks":1}                | 400
            POST /box/v1/usage       | {"days":                   | 400
            POST /box/v1/usage       | [1]                        | 400
            POST /box/v1/job.follow  | {"id":99}                  | 400
            POST /box/v1/key.show    | ''                         | 403
            POST /box/v1/key.code    | ''                         | 403
            POST /box/v1/key.add     | {"name":"a","admin":true}  | 200
            POST /box/v1/logs        | {"lines":1001,"onlyProblems":true} | 400
            POST /box/v1/poweroff    | ''                         | 403
            POST /box/v1/../reboot   | ''                         | 404
            POST /box/v2/reboot      | ''                         | 404
            GET /box/v1/reboot       | ''                         | 405
            """)
    void eachOutcomeHasItsStatus(String line, String body, String status) throws IOException {
        assertThat(send(ADMIN, line, "", body))
                .startsWith(status + " {\"type\":\"" + (status.equals("200") ? "result" : "error"));
    }

    @Test
    void aVisitorCanOnlyTradeACodeAndOnlyFromTheBoxsOwnPage() throws IOException {
        var claim = "POST /box/v1/key.claim";
        var body = "{\"name\":\"ann\",\"code\":\"%s\"}";
        var code = box.call(new KeyRequest.MakeCode()).text();
        assertThat(send(Caller.VISITOR, "GET /box/v1/status", "", "")).startsWith("403");
        assertThat(send(Caller.VISITOR, claim, "http://other.example", body.formatted(code)))
                .startsWith("403");
        assertThat(send(Caller.VISITOR, claim, "", body.formatted(""))).startsWith("400");
        assertThat(send(Caller.VISITOR, claim, "", body.formatted(code)))
                .startsWith("200")
                .contains("1bit-");

        Files.delete(box.path("/run/1bit/agent.sock"));
        assertThat(send(Caller.VISITOR, claim, "", body.formatted(code)))
                .startsWith("400")
                .contains("wrong, used");
    }

    @Test
    void progressComesBeforeTheEnd() throws IOException {
        var seen = new CompletableFuture<String>();
        box.agent.routes.on(SystemRequest.Reboot.class, (_, context) -> {
            context.step("first");
            context.step("second");
            return new Message(seen.join());
        });
        try (var answer = open(ADMIN, "POST /box/v1/reboot", "", "")) {
            var lines = new BufferedReader(new InputStreamReader(answer.body(), UTF_8));
            assertThat(lines.readLine()).contains("first");
            assertThat(lines.readLine()).contains("second");
            seen.complete("done");
            assertThat(lines.lines()).singleElement().asString().contains("result", "done");
        }
    }

    @Test
    void aLargeBodyAndAMissingAgentAreNamed() throws IOException {
        assertThat(send(ADMIN, "POST /box/v1/status", "", " ".repeat(65_537))).startsWith("413");
        Files.delete(box.path("/run/1bit/agent.sock"));
        assertThat(send(ADMIN, "GET /box/v1/status", "", "")).startsWith("503").contains("does not answer");
    }
}
