package onebit.os.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import onebit.os.base.Task;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class SandboxTest {
    @TempDir
    Path work;

    @Test
    void aToolSeesNothingOfTheHost() throws IOException {
        assertThat(Shared.judge(
                                work,
                                "id -u; uname -n; env | cut -d= -f1 | sort | tr '\\n' ' '; echo; tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' '; ls /home 2>/dev/null || echo no home")
                        .lines())
                .containsSubsequence("0", "1bit-os", "HOME LC_ALL OLDPWD PATH PWD TZ ", "lo", "no home");
    }

    @Test
    void oneThatIsKilledWhileItStartsLeavesNothingRunning() throws IOException {
        var sandbox = Shared.PACKAGES.toolbox(Tools.CHECKS).sandbox();
        for (int micros = 0; micros < 10_000; micros += 100) {
            var process = sandbox.start(List.of("sleep", "60"), _ -> {});
            var output = Task.start(process.getInputStream()::readAllBytes);
            LockSupport.parkNanos(micros * 1000L);

            Sandbox.kill(process);

            // The pipe stays open while any process holds it.
            assertThat(output.finishesWithin(Duration.ofSeconds(30))).isTrue();
        }
    }

    @Test
    void ubuntusRefusalGetsUbuntusFix() throws IOException {
        Shared.write(work.resolve("kernel/apparmor_restrict_unprivileged_userns"), "1\n");
        Shared.write(work.resolve("user/max_user_namespaces"), "15000\n");
        assertThat(UserNamespaces.fix(work)).contains("sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0");
    }
}
