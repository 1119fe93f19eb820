package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import onebit.os.debian.Tools;
import onebit.os.testing.Shared;
import onebit.os.vm.Qemu;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;

/** An emulated CPU that gives Strix Halo's id, so that the kernel's microcode loader runs as it would on a box. */
final class StrixHaloCpu {
    // The loader does nothing under a hypervisor. The revision is the first that takes today's signed patches.
    private static final String MODEL = Qemu.EMULATED_CPU + ",hypervisor=off,"
            + "vendor=AuthenticAMD,family=26,model=112,stepping=0,ucode-rev=0xb700032";

    private StrixHaloCpu() {}

    /** On a host whose /dev/kvm is an empty file in {@code work}, so that no real CPU sees the patch. */
    static Vm boot(VmSpec spec, Path work) throws IOException {
        return Vm.boot(
                Shared.STORE,
                Shared.PACKAGES.toolbox(Tools.VM),
                spec.withDevices(Map.of(), List.of("-cpu", MODEL, "-smp", "2")),
                Files.write(work.resolve("kvm"), new byte[0]));
    }

    /** QEMU ignores a patch, so the kernel reports a failure for the second core, and names the patch that it found. */
    static void assertTheKernelFoundItsMicrocode(Vm vm) throws IOException {
        assertThat(vm.shell("dmesg | grep -i -E 'microcode|initramfs'"))
                .containsPattern("update failed for patch_level=0x0b7000\\p{XDigit}{2}")
                .doesNotContain("unpacking failed");
    }
}
