package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.util.List;
import onebit.os.base.Json;
import onebit.os.base.Text;
import onebit.os.testing.Cli;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The official openai client, against the proxy and engine from the built root. */
class ClientsTest {
    private static final String KEY = RootContainer.KEY;

    /** Healthy, but silent for longer than nginx's default time-out; then each piece once the test has seen the last. */
    private static final String SLOW_ENGINE = """
            use IO::Socket::UNIX;
            umask 7;
            my $server = IO::Socket::UNIX->new(Local => "/run/1bit-engines/probe/api.sock", Listen => 1);
            my ($client, $length);
            while (1) {
                $client = $server->accept;
                while (($_ = <$client>) ne "\\r\\n") { $length = $1 if /^Content-Length: (\\d+)/i }
                last if $length;
                print $client "HTTP/1.0 200 OK\\r\\n\\r\\n";
                close $client;
            }
            read $client, my $body, $length;
            sleep 65;
            print $client "HTTP/1.1 200 OK\\r\\nContent-Type: text/event-stream\\r\\n\\r\\n";
            for my $piece (length($body) >> 20, "b", "c") {
                print $client qq(data: {"choices":[{"delta":{"content":"$piece"}}]}\\n\\n);
                select undef, undef, undef, 0.05 until -e "/tmp/seen-$piece";
            }
            print $client "data: [DONE]\\n\\n";
            """;

    private static ProcessBuilder node(String script, RootContainer box, Object last) {
        return new ProcessBuilder("node", script, box.api(KEY).address().toString(), KEY, last.toString())
                .directory(new File("clients"));
    }

    @Test
    void theOpenaiClientWorks() throws IOException {
        try (var box = new RootContainer()) {
            box.start();
            box.startEngine("probe");
            box.awaitHealthy();

            var client = Json.MAPPER.readTree(
                    Cli.finish(node("openai.js", box, 7000), "").succeeded().out());
            assertThat(client.get("models")).hasToString("[\"probe\"]");
            assertThat(client.get("whole").asString()).isEqualTo("nopqrstuvwxyz");
            assertThat(client.get("pieces").valueStream().map(JsonNode::asString))
                    .containsExactly("nopqrstuvwxyz".split(""));
            assertThat(client.get("refused").asString()).isEqualTo("AuthenticationError");
        }
    }

    @Test
    @LongTest
    void aHugePromptAndASlowAnswerGoThroughUnbuffered() throws IOException {
        try (var box = new RootContainer()) {
            box.start();
            box.startEngine("probe", "perl -e " + Text.shellWord(SLOW_ENGINE));
            box.shell(
                    "until [ -S /run/1bit-engines/probe/api.sock ] && [ -S /run/1bit-gateway/api.sock ]; do sleep 0.1; done");
            var client = node("slow-answer.js", box, 20 << 20)
                    .redirectErrorStream(true)
                    .start();
            try (var pieces = client.inputReader(UTF_8)) {
                for (var expected : List.of("20", "b", "c")) {
                    assertThat(pieces.readLine()).isEqualTo(expected);
                    box.shell("touch /tmp/seen-" + expected);
                }
                assertThat(client.onExit().join().exitValue()).isZero();
            }
        }
    }
}
