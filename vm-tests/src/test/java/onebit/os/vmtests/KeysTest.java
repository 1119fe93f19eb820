package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.model.Capability;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import onebit.os.base.Json;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.testcontainers.images.builder.Transferable;

/** Keys, usage and privacy with the built root's nginx, gateway, firewall and llama-server, and with no agent. */
class KeysTest {
    private static final String BOX = " http://127.0.0.1:8000";
    private static final String ADMIN = "1bit-an-admins-key";
    private static final String STATUS = "curl -s -o /dev/null -w '%{http_code} ' ";

    private static RootContainer box;

    @BeforeAll
    static void start() throws IOException {
        box = new RootContainer();
        box.withCreateContainerCmdModifier(it -> it.getHostConfig().withCapAdd(Capability.NET_ADMIN));
        box.start();
        box.shell("""
                nft --file /usr/lib/1bit-os/engines.nft
                mkdir -p /var/lib/1bit/keys
                echo ann admin 2027-01-01 >/var/lib/1bit/keys/$(printf %s | sha256sum | cut -c 1-64)""".formatted(ADMIN));
        box.startEngine("probe", "env ONEBIT_NEEDS_TCP=1 serve probe");
        box.awaitHealthy();
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    private static String curl(String key, String path, String options) throws IOException {
        return box.shell("curl -si -H 'X-Api-Key: %s'%s%s %s".formatted(key, BOX, path, options));
    }

    @Test
    void aNamedKeysTokensAreCountedAlsoInAStream() throws IOException {
        var api = box.api(ADMIN);
        assertThat(api.ask("w")).isEqualTo("xyz");
        var pieces = new ArrayList<String>();
        api.stream("w", pieces::add);
        assertThat(String.join("", pieces)).isEqualTo("xyz");

        // Each answer is three letters and its end.
        var sums =
                "cat /var/lib/1bit-gateway/usage/* | awk '$1 == \"ann\" { r += $3; i += $5; o += $6 } END { print r, (i > 0), o }'";
        Operator.until("the usage", () -> box.shell(sums).startsWith("2 "));
        assertThat(box.shell(sums)).isEqualTo("2 1 8\n");
        assertThat(curl("", "/metrics", "")).contains("401").doesNotContain("onebit_");
        assertThat(curl(RootContainer.KEY, "/metrics", ""))
                .contains("text/plain; version=0.0.4", "onebit_build_info{name=\"1bit-os\"")
                .containsPattern("onebit_time_to_first_token_seconds_count\\{model=\"probe\"} [1-9]");
    }

    @Test
    void theBoxsPathIsForAdminsAndAllowsNoOtherOrigin() throws IOException {
        var answers = Map.of(
                "401 Unauthorized", curl("", "/box/v1/status", "-X OPTIONS -H 'Origin: http://chat.example'"),
                "not an admin key", curl(RootContainer.KEY, "/box/v1/status", ""),
                "another origin", curl(ADMIN, "/box/v1/status", "-H 'Origin: http://chat.example'"),
                "the agent does not answer", curl(ADMIN, "/box/v1/status", "-H 'Origin: http://127.0.0.1:8000'"));
        answers.forEach(
                (expected, answer) -> assertThat(answer).contains(expected).doesNotContain("Access-Control"));
    }

    @Test
    void wrongKeysAreSlowedByTheirTrueSourceAndTheRightKeyStillWorks() throws IOException {
        var from = STATUS + "--interface 127.0.0.7" + BOX + "/v1/models ";
        assertThat(box.shell("""
                        for n in $(seq 40); do %s -H "X-Api-Key: wrong-$n" -H "X-Real-IP: 10.0.0.$n" >>/tmp/statuses 2>&1 & done
                        timeout 60 sh -c 'until grep -q 429 /tmp/statuses; do sleep 0.05; done'
                        %1$s -H 'X-Api-Key: %s'; %s -H 'X-Api-Key: wrong' --interface 127.0.0.8%s/v1/models""".formatted(from, ADMIN, STATUS, BOX))).isEqualTo("200 401 ");
    }

    @Test
    void onlyTheGatewayAndRootReachAnEngineAndItReachesNothingElse() throws IOException {
        var engine = "$(cat /run/1bit-engines/probe/host):8001/health";
        assertThat(List.of(
                        reach("root", engine),
                        reach("onebit-gateway", engine),
                        reach("onebit-proxy", engine),
                        reach("onebit-proxy", "127.0.0.1:8002/health"),
                        reach("onebit", "127.0.0.1:8002/health")))
                .containsExactly("200 ", "200 ", "000 ", "200 ", "000 ");
    }

    private static String reach(String user, String address) throws IOException {
        return box.shell(
                "setpriv --reuid=%s --clear-groups %s--connect-timeout 1 %s || true".formatted(user, STATUS, address));
    }

    @Test
    void noPromptOrAnswerIsInALogOrAFile() throws IOException {
        var marker = "zebracrossing";
        var user = "\"messages\":[{\"role\":\"user\",\"content\":\"MARK a\"}]";
        var chat = "/v1/chat/completions";
        var requests = List.of(
                List.of(chat, "{" + user + "}"),
                List.of(chat, "{" + user + ",\"stream\":true}"),
                List.of(chat, "{" + user + ",\"grammar\":\"root ::= \\\"MARK\\\"\"}"),
                List.of(chat, "{" + user + ",\"grammar\":\"root ::= x\\n\\\"MARK\\\" ((\"}"),
                List.of(chat, "{\"messages\":[{\"content\":\"MARK\"}]}"),
                List.of(chat, "{\"messages\":[{\"content\":\"MARK"),
                List.of(chat, "{\"messages\":[{\"role\":\"user\",\"content\":\"" + "MARK ".repeat(5000) + "\"}]}"),
                // Too large for any buffer in memory. As a prompt, it would take the probe's tokenizer minutes.
                List.of(chat, "{" + user + ",\"user\":\"" + "MARK ".repeat(200_000) + "\"}"),
                List.of("/v1/messages", "{" + user + ",\"system\":\"x-anthropic-billing-header: cch=1 \\nMARK\"}"));
        var answers = new ArrayList<String>();
        for (var request : requests) {
            box.copyFileToContainer(Transferable.of(request.getLast().replace("MARK", marker)), "/tmp/request");
            answers.add(curl(RootContainer.KEY, request.getFirst(), "--json @/tmp/request; rm /tmp/request"));
        }
        assertThat(answers.get(2)).contains("\"content\":" + Json.MAPPER.writeValueAsString(marker));

        Operator.until("the log", () -> box.shell("cat /tmp/probe.log").contains("left out"));
        assertThat(box.shell("grep -r -l -D skip %s /var /run /tmp || true".formatted(marker)))
                .isEmpty();
        assertThat(box.getLogs()).doesNotContain(marker, RootContainer.KEY, ADMIN);
    }
}
