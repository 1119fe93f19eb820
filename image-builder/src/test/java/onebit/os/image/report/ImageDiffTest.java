package onebit.os.image.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.base.Json;
import onebit.os.testing.Shared;
import onebit.os.testing.TestReleases;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageDiffTest {
    @TempDir
    Path work;

    @ParameterizedTest
    @CsvSource({
        "amd64-microcode, true",
        "firmware-amd-graphics, true",
        "firmware-realtek, true",
        "linux-modules-7.2, true",
        "mesa-vulkan-drivers, true",
        "util-linux, false",
        "nginx, false"
    })
    void onlyWhatNoVmCanRunNeedsATestOnHardware(String changed, boolean needed) throws IOException {
        var diff = ImageDiff.between(
                ImageDiff.Side.ofManifest(manifest(changed, "1")), ImageDiff.Side.ofManifest(manifest(changed, "2")));
        assertThat(diff.packages()).hasSize(1);
        assertThat(diff.needsHardwareTest()).isEqualTo(needed);
    }

    private Path manifest(String name, String version) throws IOException {
        return Shared.write(
                work.resolve(version + ".json"), Json.pretty(TestReleases.manifest(version, name, version, false)));
    }
}
