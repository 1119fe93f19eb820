package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Task;
import onebit.os.gguf.ProbeModel;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The proxy and the engine, from the built root. */
class ServicesTest {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static RootContainer box;
    private static int healthBeforeTheEngine;

    @BeforeAll
    static void start() throws IOException {
        box = new RootContainer();
        box.start();
        healthBeforeTheEngine = box.api("").health(PATIENCE);
        box.startEngine("/usr/libexec/1bit-os/serve");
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
        box.restartProxyWithKeyFile("Right-Key.123\n");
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
        box.restartProxyWithKeyFile(text);
        assertThat(box.api("").status("/v1/models", Optional.empty())).isEqualTo(401);
        assertThat(statusWith("Bearer " + text.lines().findFirst().orElse(""))).isEqualTo(401);
        assertThat(box.api("").health(PATIENCE)).isEqualTo(200);
    }

    @Test
    void aKeyFileAsNotepadSavesItWorks() throws IOException {
        box.restartProxyWithKeyFile("\uFEFF Another-Key \r\n\r\n");
        assertThat(statusWith("Bearer Another-Key")).isEqualTo(200);
    }
}
