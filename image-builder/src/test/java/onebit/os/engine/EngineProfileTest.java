package onebit.os.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.base.Json;
import onebit.os.definition.EngineKind;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EngineProfileTest {
    @ParameterizedTest
    @EnumSource
    void theImagesOwnFileCountsWhateverItsEngineIsCalled(EngineKind kind) throws IOException {
        var profile = Engine.of(kind).profile();
        assertThat(Engine.profileOf("third", Json.pretty(profile))).isEqualTo(profile);
    }

    @Test
    void anImageOfTheFirstVersionHasNoFileAndIsKnownByItsEnginesName() throws IOException {
        assertThat(Engine.profileOf("stock", "").device()).isEqualTo("Vulkan0");
        assertThat(Engine.profileOf("hrx", "").toolFolder()).isEqualTo("/opt/1bit/engine/hrx/llama/bin");
        assertThatThrownBy(() -> Engine.profileOf("third", "")).hasMessageContaining("does not describe its engine");
    }

    @Test
    void aToolRunsUnderTheGpuLockAndLeavesTheUnitsCacheAlone(@TempDir Path work) throws IOException {
        Shared.write(work.resolve("tool"), new EngineScript(new HrxEngine().profile()).tool("llama-bench"));
        Shared.write(work.resolve("1bit-gpu-lock"), "#!/bin/sh\necho \"locked $*\"; env\n");
        assertThat(Shared.judge(work, "chmod +x *; PATH=/work:$PATH tool -p 8"))
                .contains(
                        "locked /opt/1bit/engine/hrx/llama/bin/llama-bench -p 8",
                        "HSA_USE_SVM=0",
                        "GGML_HRX_GTT_RESERVE_MB=16384")
                .doesNotContain("JIT_CACHE");
    }

    @Test
    void aDamagedOrNewerFileIsNamed() {
        assertThatThrownBy(() -> Engine.profileOf("hrx", "{\"format\": 1}")).hasMessageContaining("is damaged");
        assertThatThrownBy(() -> Engine.profileOf("hrx", "{\"format\": 2}")).hasMessageContaining("a newer 1bit-os");
    }
}
