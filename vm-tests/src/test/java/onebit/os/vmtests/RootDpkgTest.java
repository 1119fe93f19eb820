package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RootDpkgTest {
    @Test
    void ownersModesLinksAndCapabilitiesMatch(@TempDir Path work) throws IOException {
        var comparison = RootDpkg.of(SharedImage.built(), work);

        assertThat(comparison.expected())
                .hasSizeGreaterThan(3000)
                .containsEntry("/usr/bin/awkward-setgid", "102755 root:tty {}")
                .containsEntry(
                        "/usr/bin/awkward-capable",
                        "100755 root:root {security.capability=0100000200200000000000000000000000000000}")
                .containsEntry("/var/lib/awkward/shared/made-by-aaa", "100644 aaa:shadow {}")
                .containsEntry("/var/lib/awkward/state-link", "100040 aaa:shadow {} = /var/lib/awkward/state");
        assertThat(comparison.differences()).isEmpty();
    }
}
