package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import onebit.os.gguf.ProbeModel;
import onebit.os.vm.Vm;
import org.junit.jupiter.api.Test;

/** The stock engine's GPU code, on lavapipe: Mesa's Vulkan driver for a CPU. */
@LongTest
class VulkanTest {
    private static final Duration COMPILING = Duration.ofMinutes(12);

    @Test
    void anImageHasOnlyTheRealGpusDriver() throws IOException {
        assertThat(SharedImage.root().nodes().keySet())
                .filteredOn(path -> path.matches(".*/(libvulkan_|vulkan/icd\\.d/).*"))
                .isNotEmpty()
                .allMatch(path -> path.contains("radeon"));
    }

    /** Compiling the shaders takes minutes under emulation. */
    @Test
    void theHardenedUnitAnswersThroughVulkanAndKeepsItsShaders() throws IOException {
        var image = SharedImage.project("lavapipe")
                .imageKeys("""
                        keep = ["/usr/lib/x86_64-linux-gnu/libvulkan_lvp.so", "/usr/share/vulkan/icd.d/lvp_icd.json"]""")
                // ggml passes over a Vulkan device that is a CPU, unless it is named.
                .overlay(
                        "/etc/systemd/system/1bit-serve@.service.d/lavapipe.conf",
                        "[Service]\nEnvironment=ONEBIT_DEVICE=gpu GGML_VK_VISIBLE_DEVICES=0\n")
                .build();

        try (var vm = SharedImage.boot(image, spec -> spec)) {
            var compiled = shadersAfterAnAnswer(vm);

            assertThat(compiled.lines()).hasSizeGreaterThan(5).allMatch(line -> line.startsWith("onebit "));
            assertThat(vm.shell("""
                            cd /proc/$(systemctl show -P MainPID 1bit-serve@probe.service); tr '\\0' ' ' <cmdline
                            grep -E '^(CapEff|NoNewPrivs|Seccomp):' status | xargs; grep -m 1 libvulkan_lvp maps"""))
                    .contains("--device Vulkan0", "CapEff: 0000000000000000 NoNewPrivs: 1 Seccomp: 2", "libvulkan_lvp");

            vm.powerOff();
            vm.powerOn();

            assertThat(shadersAfterAnAnswer(vm)).isEqualTo(compiled);
        }
    }

    /** Each cached shader's owner, time of writing and path. */
    private static String shadersAfterAnAnswer(Vm vm) throws IOException {
        vm.awaitHealthy(COMPILING);
        assertThat(vm.watching("an answer", COMPILING, () -> vm.api().ask("t"))).isEqualTo(ProbeModel.answerAfter('t'));
        return vm.shell(
                "find /var/cache/1bit-serve -type f -path '*/mesa_shader_cache/??/*' -printf '%u %T@ %P\\n' | sort");
    }
}
