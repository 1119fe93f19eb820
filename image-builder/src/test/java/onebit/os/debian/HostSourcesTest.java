package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostSourcesTest {
    @TempDir
    Path root;

    private Optional<String> mirror(String system, String file, String text) throws IOException {
        Shared.write(root.resolve("etc/os-release"), "ID=" + system + "\n");
        Shared.write(root.resolve("etc/apt/" + file), text);
        return HostSources.debianMirror(root);
    }

    @Test
    void skipsCommentsVendorsAndTheSecurityArchive() throws IOException {
        assertThat(mirror("debian", "sources.list", """
                # deb http://old.example/debian trixie main
                deb [arch=amd64 signed-by=/etc/apt/keyrings/vendor.gpg] https://vendor.example/linux/debian trixie main
                deb http://mirror.example/debian-security trixie-security main
                deb-src http://source.example/debian trixie main
                deb http://mirror.example/debian/ trixie main contrib # ours
                """)).contains("http://mirror.example/debian/");
    }

    @Test
    void followsTheMirrorListOfDebiansCloudImages() throws IOException {
        Shared.write(root.resolve("etc/apt/mirrors/debian.list"), "https://cloud.example/debian\n");
        assertThat(mirror("debian", "sources.list.d/debian.sources", """
                Types: deb
                URIs: http://off.example/debian
                Suites: trixie
                Components: main
                Enabled: no

                Types: deb deb-src
                # a comment
                URIs: mirror+file:///etc/apt/mirrors/debian.list
                Suites: trixie trixie-updates
                Components: main
                Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
                """)).contains("https://cloud.example/debian");
    }

    @Test
    void ubuntuHasNone() throws IOException {
        assertThat(mirror(
                        "ubuntu",
                        "sources.list",
                        "deb http://mirror.example/ubuntu noble main\ndeb https://vendor.example/debian stable main\n"))
                .isEmpty();
    }
}
