package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@LongTest
class ShutdownTest {
    /** The agent does this while a version waits for the restart. The sleep outlasts the automount's idle time. */
    @Test
    void aServiceThatReadsTheEspAfterItsAutomountExpiredDoesNotHoldUpTheShutdown(@TempDir Path work)
            throws IOException {
        var log = work.resolve("serial.log");
        try (var vm = Vm.boot(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), VmSpec.of(SharedImage.path(), log))) {
            vm.awaitHealthy();
            vm.shell("""
                    systemctl is-system-running --wait
                    cat >/run/late-reader <<'SCRIPT'
                    trap 'cd /; sleep 20; ls /efi; echo the read has returned; exit 0' TERM
                    cd /efi; sleep infinity & wait
                    SCRIPT
                    systemd-run sh /run/late-reader
                    until grep '/efi vfat' /proc/mounts; do sleep 1; done""");
            vm.powerOff();
        }
        assertThat(Files.readString(log))
                .contains("the read has returned")
                .doesNotContain("Failed unmounting efi.mount");
    }
}
