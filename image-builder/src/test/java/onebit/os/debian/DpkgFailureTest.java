package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DpkgFailureTest {
    @Test
    void theMissingPackageIsNamedFromTheShellsOwnWords(@TempDir Path work) throws IOException {
        var said = Shared.attempt(work, "useradd service").output();
        assertThat(DpkgFailure.of(said + "dpkg: error processing package mine (--configure):\n")
                        .fix())
                .contains("calls useradd", "add \"passwd\" to `packages`");
    }
}
