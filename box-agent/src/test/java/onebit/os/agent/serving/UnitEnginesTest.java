package onebit.os.agent.serving;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Systemd;
import onebit.os.agent.machine.Time;
import onebit.os.agent.testing.TestBox;
import onebit.os.base.Task;
import org.apache.commons.io.function.IOSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine is a socket that answers /health, and acts on each question as the test says. */
class UnitEnginesTest {
    private static final String UNIT = "1bit-serve@m.service";
    private static final String OPTIONS = "/run/1bit/engine-options/m";

    private TestBox box;
    private Engines engines;
    private ServerSocketChannel socket;

    @BeforeEach
    void boot() throws IOException {
        box = new TestBox().boot();
        // Each pause takes half a minute, so that hours pass in few questions.
        var time = new Time() {
            @Override
            public Instant now() {
                return box.time.now();
            }

            @Override
            public Duration uptime() {
                return box.time.uptime();
            }

            @Override
            public void sleep(Duration duration) {
                box.time.sleep(Duration.ofSeconds(30));
            }
        };
        engines = new UnitEngines(new Machine(box.path("/"), box.image, box.systemd, time));
        socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(
                        Files.createDirectories(box.path("/run/1bit-engines/m")).resolve("api.sock")));
    }

    @AfterEach
    void close() throws IOException {
        socket.close();
        box.close();
    }

    private void answer(IOSupplier<Integer> status) {
        Task.start(() -> {
            while (true) {
                try (var client = socket.accept()) {
                    client.read(ByteBuffer.allocate(1024));
                    client.write(UTF_8.encode("HTTP/1.1 %d \r\n\r\n".formatted(status.get())));
                }
            }
        });
    }

    @Test
    void optionsThatAreTriedLastUntilTheNextLoad() throws IOException {
        assertThat(engines.state("other")).isEqualTo(Engines.State.STOPPED);
        answer(() -> 200);
        engines.load("m", Optional.of(List.of("--a", "$b c")));
        assertThat(box.path(OPTIONS)).content().isEqualTo("--a\n$b c\n");
        assertThat(engines.state("m")).isEqualTo(Engines.State.READY);
        engines.load("m", Optional.empty());
        assertThat(box.path(OPTIONS)).doesNotExist();
    }

    @Test
    void aLoadMayTakeAsLongAsItReads() throws IOException {
        box.write("/sys/fs/cgroup/system.slice/" + UNIT + "/cgroup.procs", "7\n8\n");
        box.write("/proc/7/io", "rchar: 1\nread_bytes: 4096\n");
        answer(() -> {
            box.write(
                    "/proc/8/io",
                    "rchar: 1\nread_bytes: %d\n".formatted(box.time.uptime().toSeconds()));
            return box.time.uptime().toMinutes() < 60 ? 503 : 200;
        });
        engines.load("m", Optional.empty());
        assertThat(box.time.uptime()).isGreaterThanOrEqualTo(Duration.ofHours(1));
    }

    @Test
    void anEngineThatHangsIsStopped() throws IOException {
        answer(() -> 503);
        assertThatThrownBy(() -> engines.load("m", Optional.empty()))
                .isInstanceOf(Engines.NotLoaded.class)
                .hasMessageContaining("neither read nor answered for 15 minutes");
        assertThat(engines.state("m")).isEqualTo(Engines.State.STOPPED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto-restart", "running"})
    void anEngineThatEndsHasNotLoadedEvenIfSystemdHasStartedItAgain(String sub) throws IOException {
        box.systemd.lines.put(UNIT, List.of("of an earlier run", "Serving m on the cpu.", "no such option"));
        answer(() -> {
            box.systemd.states.put(UNIT, new Systemd.UnitState("active", sub, "another"));
            return 503;
        });
        assertThatThrownBy(() -> engines.load("m", Optional.of(List.of("--a"))))
                .isInstanceOf(Engines.NotLoaded.class)
                .hasMessage("Serving m on the cpu.\nno such option");
        assertThat(box.systemd.log).endsWith("stop " + UNIT);
        assertThat(box.path(OPTIONS)).doesNotExist();
    }
}
