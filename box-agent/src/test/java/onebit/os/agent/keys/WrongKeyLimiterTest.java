package onebit.os.agent.keys;

import static onebit.os.agent.keys.KeyVerdict.Refused.NO_KEY;
import static onebit.os.agent.keys.KeyVerdict.Refused.TOO_MANY_GUESSES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Time;
import org.apache.hc.core5.http.message.BasicHttpRequest;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WrongKeyLimiterTest {
    private final List<Long> waits = new ArrayList<>();
    private Duration uptime = Duration.ZERO;
    private KeyCheck check;

    /** Waiting does not move this clock, so the guesses are like ones that come all at once. */
    @BeforeEach
    void start(@TempDir Path root) throws IOException {
        DurableFiles.write(root.resolve("run/1bit/keys/api-key"), "right-key\n", DurableFiles.PRIVATE);
        check = new KeyCheck(root, new Time() {
            @Override
            public Instant now() {
                return Instant.EPOCH;
            }

            @Override
            public Duration uptime() {
                return uptime;
            }

            @Override
            public void sleep(Duration duration) {
                waits.add(duration.toSeconds());
            }
        });
    }

    private KeyVerdict send(String source, String key) throws IOException {
        var request = new BasicHttpRequest("GET", "/v1/models");
        request.setHeader(KeyCheck.SOURCE, source);
        request.setHeader("X-Api-Key", key);
        return check.check(request);
    }

    private void useUp(String source) throws IOException {
        for (int n = 0; n < WrongKeyLimiter.AT_ONCE + WrongKeyLimiter.MOST_WAITING; n++) {
            assertThat(send(source, "wrong-" + n)).isEqualTo(NO_KEY);
        }
    }

    @Test
    void wrongKeysWaitLongerAndThenAreRefusedButARightOneNeverWaits() throws IOException {
        useUp("10.0.0.1");
        assertThat(send("10.0.0.1", "wrong")).isEqualTo(TOO_MANY_GUESSES);
        assertThat(send("10.0.0.1", "right-key")).isEqualTo(new KeyVerdict.Caller("default", false));
        assertThat(send("10.0.0.1", "wrong")).isEqualTo(TOO_MANY_GUESSES);
        assertThat(send("10.0.0.1", "")).isEqualTo(NO_KEY);
        assertThat(waits).containsExactly(1L, 2L, 3L, 4L, 5L);

        uptime = Duration.ofSeconds(6);
        assertThat(send("10.0.0.1", "wrong")).isEqualTo(NO_KEY);
        assertThat(waits).hasSize(5);
    }

    @ParameterizedTest
    @CsvSource({
        "10.0.0.1, 10.0.0.2, false",
        "10.0.0.1, ::ffff:10.0.0.1, true",
        "fd00:1::1, fd00:1::abcd:2, true",
        "fd00:1::1, fd00:2::1, false",
        "nonsense, other nonsense, true"
    })
    void aSourceIsAnAddressOrAnIpv6Network(String first, String second, boolean same) throws IOException {
        useUp(first);
        assertThat(send(second, "wrong")).isEqualTo(same ? TOO_MANY_GUESSES : NO_KEY);
    }

    @Test
    void onlyTheLatestSourcesAreRemembered() throws IOException {
        useUp("10.0.0.1");
        for (int n = 0; n < WrongKeyLimiter.MOST_SOURCES; n++) {
            send("10.1.%d.%d".formatted(n / 256, n % 256), "wrong");
        }
        assertThat(send("10.0.0.1", "wrong")).isEqualTo(NO_KEY);
    }
}
