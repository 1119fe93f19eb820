package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Json;
import onebit.os.base.Task;
import onebit.os.crypto.Certificates;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Engine;
import onebit.os.gguf.ProbeModel;
import onebit.os.testing.TestModels;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.testcontainers.images.builder.Transferable;

/** The proxy, the gateway and the engine, from the built root. */
class ServicesTest {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final String CURL = "curl -s -H 'X-Api-Key: Right-Key.123' ";

    private static RootContainer box;
    private static int healthBeforeTheEngine;

    @BeforeAll
    static void start() throws IOException {
        box = new RootContainer();
        // On a busy host, an engine's threads spend their time waiting for each other.
        box.withEnv("LLAMA_ARG_THREADS", "1");
        box.start();
        healthBeforeTheEngine = box.api("").health(PATIENCE);
        box.startEngine("probe");
        for (int status; (status = box.api("").health(PATIENCE)) != 200; Task.sleep(Duration.ofMillis(10))) {
            assertThat(status).isEqualTo(503);
        }
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    @BeforeEach
    void setTheKey() throws IOException {
        box.setKeyFile("Right-Key.123\n");
    }

    private static int statusWith(String authorization) throws IOException {
        return box.api("").status("/v1/models", Optional.of(authorization));
    }

    @Test
    void healthSaid503UntilTheModelWasLoaded() {
        assertThat(healthBeforeTheEngine).isEqualTo(503);
    }

    @Test
    void theProbeGoesOnFromEveryLetter() throws IOException {
        var api = box.api("Right-Key.123");
        for (char letter = 'a'; letter <= 'z'; letter++) {
            assertThat(api.ask("Größe: go on from " + letter)).isEqualTo(ProbeModel.answerAfter(letter));
        }
        assertThat(api.ask("m")).isEqualTo("nopqrstuvwxyz");
        assertThat(api.ask("Hello?")).isEqualTo("abcdefghijklmnopqrstuvwxyz");
    }

    @Test
    void onlyTheExactKeyOpensTheApi() throws IOException {
        assertThat(statusWith("Bearer Right-Key.123")).isEqualTo(200);
        assertThat(statusWith("bearer  Right-Key.123")).isEqualTo(200);
        for (var wrong : List.of(
                "Bearer right-key.123",
                "Bearer Right-Keyx123",
                "Bearer Right-Key.1234",
                "Bearer",
                "Right-Key.123",
                "Basic Right-Key.123")) {
            assertThat(statusWith(wrong)).as(wrong).isEqualTo(401);
        }
    }

    @Test
    void aPageOfAnotherOriginAndAnAnthropicClientNeedOnlyTheKey() throws IOException {
        var curl = "curl -si -H 'Origin: http://chat.example' http://127.0.0.1:8000/v1/models ";
        assertThat(box.shell(curl + "-X OPTIONS -H 'Access-Control-Request-Headers: authorization'"))
                .contains("204 No Content", "Access-Control-Allow-Headers: authorization");
        assertThat(box.shell(curl + "-H 'X-Api-Key: Right-Key.123'"))
                .contains("200 OK", "Access-Control-Allow-Origin: *")
                .containsOnlyOnce("Access-Control-Allow-Origin");
        assertThat(box.shell(curl + "-H 'X-Api-Key: wrong'")).contains("401", "Access-Control-Allow-Origin: *");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/v1/models",
                "/props",
                "/slots",
                "/health/",
                "/healthz",
                "/health/../props",
                "/health%2f..%2fprops",
                "//v1/models"
            })
    void everythingButHealthWantsTheKey(String path) throws IOException {
        assertThat(box.shell("curl -s -o /dev/null -w '%{http_code}' --path-as-is http://127.0.0.1:8000" + path))
                .isEqualTo("401");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\n", "short", "two\nlines-of-key", "has a space", "quote\") { } #", "$presented_key"})
    void aKeyFileThatIsEmptyOrOddShutsTheApi(String text) throws IOException {
        box.setKeyFile(text);
        assertThat(box.api("").status("/v1/models", Optional.empty())).isEqualTo(401);
        assertThat(statusWith("Bearer " + text.lines().findFirst().orElse(""))).isEqualTo(401);
        assertThat(box.api("").health(PATIENCE)).isEqualTo(200);
    }

    /** The name is too long for a Unix socket, so this engine listens as the hrx engine does. */
    @Test
    void besideAModelTheProbeAnswersOnlyByName() throws IOException {
        var name = "loud".repeat(32);
        box.copyFileToContainer(
                Transferable.of(TestModels.shouting('b')), "/var/lib/1bit/models/%s/loud.gguf".formatted(name));
        var chat = CURL
                + "http://127.0.0.1:8002/v1/chat/completions -i --json '{\"messages\":[{\"role\":\"user\",\"content\":\"a\"}],\"model\":\"%s\"}'";
        box.shell("ln -s models/%s /var/lib/1bit/model".formatted(name));
        try {
            assertThat(box.shell(chat.formatted("gpt-4o")))
                    .contains("503", "Retry-After: 1", "Allow-Origin: *", "is not loaded");
            box.startEngine(name);
            box.awaitHealthy();
            assertThat(box.shell(chat.formatted("gpt-4o"))).contains("\"content\":\"Bcd");
            assertThat(box.shell(chat.formatted("probe"))).contains("\"content\":\"bcd");
        } finally {
            box.shell("rm -r /var/lib/1bit/model /var/lib/1bit/models");
        }
    }

    @Test
    void aBodyAtTheLimitIsAnsweredAndOnePastItIsRefused() throws IOException {
        box.shell("""
                end='"content":"a","model":"probe"}'
                { printf '{'; head -c $((100 * 1024 * 1024 - 1 - ${#end})) /dev/zero | tr '\\0' ' '; printf %s "$end"; } >/tmp/large""");
        var send = " -w ' %{http_code}' -H Expect: -X POST -T /tmp/large http://127.0.0.1:8000";
        assertThat(box.shell(CURL + send + "/tokenize")).isEqualTo("{\"tokens\":[100]} 200");
        assertThat(box.shell("curl -s" + send + "/tokenize")).endsWith(" 401");
        assertThat(box.shell("echo >>/tmp/large; " + CURL + send + "/v1/messages; rm /tmp/large"))
                .startsWith("{\"type\":\"error\",\"error\":{\"type\":\"request_too_large\"")
                .endsWith(" 413");
    }

    @Test
    void nginxsOwnErrorsAreJsonToo() throws IOException {
        for (var bad : List.of(
                "-d a http://127.0.0.1:8000/",
                "--path-as-is http://127.0.0.1:8000/../a",
                "-H A:" + "a".repeat(9000) + " http://127.0.0.1:8000/v1/models")) {
            assertThat(Json.MAPPER
                            .readTree(box.shell(CURL + bad))
                            .at("/error/type")
                            .asString())
                    .isEqualTo("invalid_request_error");
        }
    }

    @Test
    void noOtherOriginIsAllowedToManageTheBox() throws IOException {
        var curl = CURL + "-i -H 'Origin: http://chat.example' http://127.0.0.1:8000/box/v1/status ";
        assertThat(box.shell(curl + "; " + curl + "-X OPTIONS"))
                .contains("403")
                .doesNotContain("Access-Control", "204");
    }

    @Test
    void theProfilesRoutesAreLlamaServers() throws IOException {
        var routes = Engine.of(EngineKind.STOCK).profile().routes();
        assertThat(box.shell("""
                        for route in %s /no-such; do
                            ask() { curl -s --unix-socket /run/1bit-engines/probe/api.sock http://localhost$route -o /dev/null -w '%%{http_code}' "$@"; }
                            if [ "$(ask)$(ask -d '{}')" = 404404 ]; then echo $route; fi
                        done""".formatted(String.join(" ", routes)))).isEqualTo("/no-such\n");
    }

    @Test
    void aClientThatVanishesEndsTheEnginesWork() throws IOException {
        // With no end to its answer, and no stream on which the engine could notice by writing.
        box.shell("""
                %1$s http://127.0.0.1:8000/completion --json '{"prompt":"a","ignore_eos":true,"n_predict":-1}' >/tmp/answer &
                until %1$s http://127.0.0.1:8000/slots | grep -q '"is_processing":true'; do kill -0 $!; done
                kill $!""".formatted(CURL));
        Operator.until(
                "the engine to give up", () -> box.shell("cat /tmp/probe.log").contains("cancel task"));
    }

    @Test
    void tlsComesAndGoesWhileARequestIsUnderWay() throws IOException {
        box.shell("""
                mkfifo /tmp/rest; exec >/dev/null 2>&1
                (printf '{"content":'; cat /tmp/rest) | %s -X POST -T - -H 'Content-Type: application/json' -o /tmp/tokens http://127.0.0.1:8000/tokenize &
                until [ -e /run/1bit-gateway/busy ]; do sleep 0.02; done""".formatted(CURL));
        var pair = Certificates.selfSigned("localhost");
        var health = "curl -s -L --cacert /tmp/trusted -w ' %{scheme}' http://localhost:8000/health";
        box.copyFileToContainer(Transferable.of(pair.certificate()), "/tmp/trusted");
        try {
            assertThat(box.reloadProxy(pair.certificate(), pair.key())).isEqualTo("0");
            assertThat(box.shell(health)).isEqualToIgnoringCase("{\"status\":\"ok\"} https");
            assertThat(box.reloadProxy("cut off", pair.key()))
                    .contains("[emerg]", "cannot load certificate")
                    .endsWith("1");
            assertThat(box.shell(health)).endsWithIgnoringCase(" https");
        } finally {
            assertThat(box.reloadProxy("", "")).isEqualTo("0");
        }
        assertThat(box.shell(health)).endsWithIgnoringCase(" http");

        box.shell("echo '\"abc\"}' >/tmp/rest");
        Operator.until("the answer", () -> box.shell("cat /tmp/tokens || true").contains("\"tokens\":["));
    }

    @Test
    void aKeyFileAsNotepadSavesItWorks() throws IOException {
        box.setKeyFile("\uFEFF Another-Key \r\n\r\n");
        assertThat(statusWith("Bearer Another-Key")).isEqualTo(200);
    }
}
