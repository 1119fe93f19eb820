package onebit.os.vm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import onebit.os.base.Cause;
import onebit.os.base.Failure;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With a CPU that never starts, so nothing has to boot. */
class VmTest {
    @TempDir
    Path work;

    private VmSpec frozen() throws IOException {
        var blank = Files.write(work.resolve("blank"), new byte[1 << 20]);
        return VmSpec.of(blank, work.resolve("serial.log"))
                .withDrives(new VmSpec.Drive(blank, VmSpec.Bus.NVME, "blank", 512))
                .withDevices(Map.of(), List.of("-S"));
    }

    @Test
    void aBootThatStallsIsTriedOnceMoreAndIsNotAFailedTest() throws IOException {
        var spec = frozen();
        spec.stalledAfter = Duration.ofMillis(500);
        try (var vm = Vm.boot(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), spec, work.resolve("no-kvm"))) {
            assertThatThrownBy(vm::awaitHealthy)
                    .hasMessageContaining("stalled twice")
                    .extracting(Failure::causeOf)
                    .isEqualTo(Cause.BOOT_STALLED);
        }
    }

    @Test
    void qemuEndsWhenThePipeFromItsParentCloses() throws Exception {
        var tools = Shared.PACKAGES.toolbox(Tools.VM);
        Files.copy(tools.root().resolve(Qemu.FIRMWARE_VARIABLES), work.resolve("variables"));
        try (var qemu = Qemu.start(tools, frozen(), work, work.resolve("no-kvm"))) {
            assertThat(qemu.process.waitFor(Duration.ofSeconds(1))).isFalse();

            qemu.process.getOutputStream().close();

            assertThat(qemu.process.onExit().get(1, TimeUnit.MINUTES).exitValue())
                    .isEqualTo(137);
        }
    }
}
