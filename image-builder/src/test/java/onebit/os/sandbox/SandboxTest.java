package onebit.os.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
    void ubuntusRefusalGetsUbuntusFix() throws IOException {
        Shared.write(work.resolve("kernel/apparmor_restrict_unprivileged_userns"), "1\n");
        Shared.write(work.resolve("user/max_user_namespaces"), "15000\n");
        assertThat(UserNamespaces.fix(work)).contains("sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0");
    }
}
