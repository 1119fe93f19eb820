package onebit.os.agent.serving;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import onebit.os.agent.machine.Systemd;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ServingStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ServingTest {
    private static final Systemd.UnitState RETRYING = new Systemd.UnitState("activating", "auto-restart", "1");

    private TestBox box;

    @BeforeEach
    void boot() throws IOException {
        box = new TestBox().boot();
        box.systemd.start(Proxy.UNIT);
    }

    @AfterEach
    void close() throws IOException {
        box.close();
    }

    @Test
    void statusGivesTheEnginesLastWords() throws IOException {
        box.write("/run/1bit-proxy/listen.conf", "listen 8000 ssl;\n");
        assertThat(box.agent.serving.status())
                .isEqualTo(new ServingStatus("probe", 200, "running", "https", List.of()));
        box.engines.crash("probe", "loading\ndevice lost");
        assertThat(box.agent.serving.status())
                .isEqualTo(new ServingStatus(
                        "probe", 503, "failed", "https", List.of("the engine's last words: device lost")));
    }

    @Test
    void statusNamesAProxyThatCannotStart() throws IOException {
        box.engines.proxyIsDown = true;
        box.systemd.states.put(Proxy.UNIT, RETRYING);
        box.systemd.lines.put(Proxy.UNIT, List.of("2027/01/04 12:00:00 [emerg] 7#7: cannot load certificate"));
        assertThat(box.agent.serving.status().problems())
                .containsExactly("the proxy on port 8000 cannot start: cannot load certificate");

        box.systemd.restart(Proxy.UNIT);
        box.write("/run/1bit-proxy/nginx.pid", "7\n");
        assertThat(box.agent.serving.status().problems()).containsExactly("the API does not answer in time");
    }

    @Test
    void statusNamesAGatewayThatCannotStart() {
        box.engines.hold("probe");
        box.systemd.states.put(Serving.GATEWAY, RETRYING);
        box.systemd.lines.put(Serving.GATEWAY, List.of("java: not found"));
        assertThat(box.agent.serving.status().problems()).containsExactly("the gateway cannot start: java: not found");
    }

    @Test
    void newTlsSettingsRestartOnlyAProxyThatIsFailing() throws IOException {
        box.systemd.log.clear();
        box.agent.proxy.applyTls();
        assertThat(box.systemd.log).containsExactly("reload " + Proxy.UNIT);

        box.systemd.states.put(Proxy.UNIT, RETRYING);
        box.agent.proxy.applyTls();
        assertThat(box.systemd.log).contains("restart " + Proxy.UNIT);

        box.boot().agent.proxy.applyTls();
        assertThat(box.systemd.log).noneMatch(change -> change.endsWith(Proxy.UNIT));
    }
}
