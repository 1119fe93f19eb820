package onebit.os.agent.loading;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import onebit.os.agent.machine.Programs;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestLeases;
import onebit.os.base.Task;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The real engines' class, on a socket that answers as each test says. A status of 0 is no answer. */
class WatchdogTest {
    private static final String UNIT = "1bit-serve@m.service";
    private static final String GROUP = "/sys/fs/cgroup/system.slice/" + UNIT;
    private static final Duration STEP = Duration.ofSeconds(10);

    private TestBox box;
    private Watchdog watchdog;
    private ServerSocketChannel socket;
    private long cpuMicroseconds;
    private volatile int health = 200;
    private volatile int answer = 200;

    @BeforeEach
    void boot() throws IOException {
        box = new TestBox().boot();
        watchdog = new Watchdog(box.machine, new UnitEngines(box.machine));
        socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(
                        Files.createDirectories(box.path("/run/1bit-engines/m")).resolve("api.sock")));
        Task.start(() -> {
            while (true) {
                try (var client = socket.accept()) {
                    var request = ByteBuffer.allocate(1024);
                    client.read(request);
                    int status = request.get(0) == 'G' ? health : answer;
                    client.write(UTF_8.encode(status == 0 ? "" : "HTTP/1.1 %d \r\n\r\n".formatted(status)));
                }
            }
        });
        box.write("/run/1bit-gateway/busy.m", "");
    }

    @AfterEach
    void close() throws IOException {
        socket.close();
        box.close();
    }

    private void watch(Duration span, long cpuMillisecondsEachLook) throws IOException {
        for (long looks = span.dividedBy(STEP); looks >= 0; looks--) {
            cpuMicroseconds += cpuMillisecondsEachLook * 1000;
            box.write(GROUP + "/cpu.stat", "usage_usec %d\nuser_usec 0\n".formatted(cpuMicroseconds));
            watchdog.look();
            box.time.sleep(STEP);
        }
    }

    private void assertRestarted(String why) {
        assertThat(box.systemd.log).containsExactly("kill " + UNIT);
        assertThat(watchdog.problems())
                .singleElement()
                .asString()
                .startsWith("the engine of m %s, and was restarted at 2027-".formatted(why));
    }

    @Test
    void aProcessThatASignalHasStoppedIsKilled() throws IOException {
        var process = new ProcessBuilder("sleep", "600").start();
        try {
            box.write(GROUP + "/cgroup.procs", process.pid() + "\n");
            var status = Path.of("/proc/" + process.pid() + "/status");
            Files.createSymbolicLink(
                    Files.createDirectories(box.path("/proc")).resolve("" + process.pid()), status.getParent());
            watch(STEP, 0);
            assertThat(box.systemd.log).isEmpty();
            Programs.output("sh", "-c", "kill -STOP " + process.pid());
            TestLeases.until(() -> Files.readString(status).contains("(stopped)"));
            watch(STEP, 0);
            assertRestarted("was frozen");
            box.time.sleep(Watchdog.SHOWN_FOR);
            assertThat(watchdog.problems()).isEmpty();
        } finally {
            process.destroyForcibly();
        }
    }

    @Test
    void anEngineThatNeitherAnswersNorWorksIsKilled() throws IOException {
        health = 0;
        watch(Watchdog.SILENT_FOR.minus(STEP), 0);
        assertThat(box.systemd.log).isEmpty();
        watch(STEP, 0);
        assertRestarted("was frozen");
    }

    @Test
    void aSlowPromptIsNoHang() throws IOException {
        answer = 0;
        health = 0;
        watch(Duration.ofMinutes(10), 100);
        // On the GPU, the engine itself only waits.
        health = 200;
        new FakeHardware(box).gpu(1, 0, 0);
        box.write("/sys/bus/pci/drivers/amdgpu/0000:c5:00.0/gpu_busy_percent", "99\n");
        watch(Duration.ofMinutes(10), 1);
        assertThat(box.systemd.log).isEmpty();
    }

    @Test
    void aSlowClientIsNoHangButAnEngineThatOnlyAnswersHealthIs() throws IOException {
        watch(Watchdog.STUCK_FOR, 1);
        assertThat(box.systemd.log).isEmpty();
        answer = 0;
        watch(Watchdog.STUCK_FOR, 1);
        assertRestarted("had stopped working on its requests");
    }

    @Test
    void aLostGpuNeedsBothTheLogAndAFailedRequest() throws IOException {
        var lost = "decode() failed: vk::Queue::submit: ErrorDeviceLost";
        answer = 500;
        box.systemd.lines.put(UNIT, List.of(lost, "Serving m on the gpu.", "Context size has been exceeded."));
        watchdog.examine("m");
        answer = 200;
        box.systemd.lines.put(UNIT, List.of("Serving m on the gpu.", lost));
        watchdog.examine("m");
        watchdog.examine("../m");
        assertThat(box.systemd.log).isEmpty();

        answer = 500;
        watchdog.examine("m");
        assertRestarted("had lost the GPU");
    }
}
