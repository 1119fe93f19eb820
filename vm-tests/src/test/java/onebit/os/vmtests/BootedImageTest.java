package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.image.DiskImage;
import onebit.os.release.gate.Gate;
import onebit.os.testing.Cli;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.function.IOSupplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One first boot of the shared image, written as dd would, with Strix Halo's CPU id, on a host whose /dev/kvm is an empty file. */
class BootedImageTest {
    @TempDir
    static Path work;

    private static Vm vm;

    @BeforeAll
    static void boot() throws IOException {
        var spec = VmSpec.of(SharedImage.path(), TestProject.WORK.resolve("booted.log"));
        vm = StrixHaloCpu.boot(spec, work);
        vm.awaitHealthy();
    }

    @AfterAll
    static void stop() throws IOException {
        vm.close();
    }

    @Test
    void itFellBackToEmulation() {
        assertThat(vm.usesKvm()).isFalse();
    }

    @Test
    void firstBootMadeTheLayoutWithIdsOfItsOwn() throws IOException {
        var table = DiskImage.readTable(vm.disk());
        assertThat(table.partitions())
                .extracting(Gpt.Partition::label)
                .containsExactly("esp", "verity_0", "root_0", "_empty", "_empty", "data");
        assertThat(table.partitions().subList(0, 5))
                .extracting(partition -> partition.size() >> 20)
                .containsExactly(512L, 64L, 4096L, 64L, 4096L);
        assertThat(table.partitions().getLast().type()).hasToString("4d21b016-b534-45c2-a9fb-5c16e091fd2d");
        assertThat(table.partitions().getLast().end()).isGreaterThan(VmSpec.DISK_SIZE - Layout.MIB);
        assertThat(Stream.concat(
                        Stream.of(table.diskId()), table.partitions().stream().map(Gpt.Partition::id)))
                .noneMatch(id -> id.toString().startsWith("1b170000"));
    }

    @Test
    void theLinkToThePageHasThePortThatIsForwardedToTheVm() throws IOException {
        assertThat(new Operator(new Cli(work), vm).box("open").succeeded().out())
                .startsWith(vm.api().address() + "/#code=");
    }

    @Test
    void theMachineIdIsKeptOnTheEsp() throws IOException {
        assertThat(vm.shell("cat /efi/1bit/machine-id"))
                .matches("[0-9a-f]{32}")
                .isEqualTo(vm.shell("cat /etc/machine-id"));
    }

    @Test
    void whatAPackagesScriptSetUpIsThere() throws IOException {
        assertThat(vm.shell(
                                "getcap /usr/bin/awkward-capable; stat -c '%a %U:%G' /usr/bin/awkward-set?id /var/lib/awkward/state; dpkg-query -W awkward")
                        .lines())
                .containsExactly(
                        "/usr/bin/awkward-capable cap_net_raw=ep",
                        "2755 root:tty",
                        "4755 root:root",
                        "40 aaa:shadow",
                        "awkward\t1");
    }

    @Test
    void anOverlaysUnitRanAndItsTextStayedText() throws IOException {
        assertThat(vm.shell("systemctl is-system-running --wait >/dev/null; systemctl is-active site.service; greet")
                        .lines())
                .containsExactly("active", "1bit-os " + SharedImage.AWKWARD_TEXT);
    }

    @Test
    void theHardwareSettingsApply() throws IOException {
        assertThat(vm.shell("modprobe --showconfig | grep -E '^(blacklist|options) amdxdna'")
                        .lines())
                .containsExactlyInAnyOrder("blacklist amdxdna", "options amdxdna tdr_timeout_ms=15000");
        long limit = Long.parseLong(vm.shell("modprobe ttm; cat /sys/module/ttm/parameters/pages_limit")) * 4096;
        assertThat(limit).isBetween(VmSpec.MEMORY_MIB * Layout.MIB * 6 / 10, VmSpec.MEMORY_MIB * Layout.MIB * 3 / 4);
        assertThat(vm.shell("udevadm verify /usr/lib/udev/rules.d/70-1bit-os.rules"))
                .contains("Success: 1");
        assertThat(
                        vm.shell(
                                "systemctl show -P DeviceAllow 1bit-serve@probe.service; id -Gn onebit; grep ^Groups /proc/$(systemctl show -P MainPID 1bit-serve@probe.service)/status"))
                .contains("/dev/kfd rw", "char-drm rw", " 924");
    }

    @Test
    @LongTest
    void theDriversTakeTheBoardsArguments() throws IOException {
        assertThat(vm.shell("""
                        modprobe -a amdgpu thunderbolt; cd /sys/module
                        cat amdgpu/parameters/lockup_timeout amdgpu/parameters/cwsr_enable thunderbolt/parameters/host_reset
                        """).lines()).containsExactly("10000,60000,10000,10000", "0", "N");
        // A later kernel could change the order of the four values, and would still take them.
        assertThat(vm.shell("modinfo --parameters amdgpu | grep ^lockup_timeout"))
                .contains("in ms", "[GFX,Compute,SDMA,Video]");
    }

    @Test
    void theKernelFindsMicrocodeForThisCpu() throws IOException {
        StrixHaloCpu.assertTheKernelFoundItsMicrocode(vm);
    }

    @Test
    void amdPmfHasWhatItRunsInTheSecurityProcessor() throws IOException {
        // amdtee names these after the two ids that amd_pmf tries.
        assertThat(vm.shell("modprobe --show-depends amd_pmf; ls /usr/lib/firmware/amdtee"))
                .contains(
                        "/amdtee.ko",
                        "f29bb3d9-bd66-5441-afb88acc2b2b60d6.bin",
                        "773bd96f-b83f-4d52-b12dc529b13d8543.bin");
    }

    @Test
    void aUsb4HostIsKeptAwakeOnceItsDriverIsBound() throws IOException {
        // QEMU has no USB4 host, so its random number generator is given that class.
        assertThat(vm.shell("""
                        cd $(dirname $(grep -l '^pci:v00001AF4d00001005' /sys/bus/pci/devices/*/modalias))
                        bind() { echo auto >power/control; udevadm trigger --settle --action=bind $PWD; cat power/control; }
                        bind
                        echo 0x0c0340 >/run/usb4-class; mount --bind /run/usb4-class class
                        bind
                        umount class
                        """).lines()).containsExactly("auto", "on");
    }

    @Test
    void theGateTheScreenAndStatusShowTheSensors() throws IOException {
        withMadeUpSensors("echo performance >$ec; echo balanced >$acpi", () -> {
            assertThat(vm.shell(Io.resource(Gate.class, "bench.sh") + "power_mode; temperature")
                            .lines())
                    .containsExactly("performance", "61 C");
            assertThat(vm.shell("/usr/libexec/1bit-os/status").lines())
                    .contains("millidegrees=61875", "health=200", "address=10.0.2.15");
            var status = new Operator(new Cli(work), vm).status();
            assertThat(status.get("power-mode").asString()).isEqualTo("performance");
            assertThat(status.get("millidegrees").asInt()).isEqualTo(61_875);
            Operator.until(
                    "the screen",
                    () -> vm.shell("cat /dev/vcs1").matches("(?s).*Temperature +61 .C +Power mode +performance.*"));
            return "";
        });
    }

    private static String withMadeUpSensors(String files, IOSupplier<String> work) throws IOException {
        vm.shell("""
                rm -rf /run/sensors; mkdir /run/sensors; cd /run/sensors; cp -a /sys/class .
                tctl=drivers/k10temp/0000:00:18.3/hwmon/hwmon2; mkdir -p $tctl acpi class/ec_su_axb35/apu
                echo 61875 >$tctl/temp1_input
                ec=class/ec_su_axb35/apu/power_mode acpi=acpi/platform_profile; %s
                mount --bind class /sys/class; mount --bind acpi /sys/firmware/acpi; mount --bind drivers /sys/bus/pci/drivers
                """.formatted(files));
        try {
            return work.get();
        } finally {
            vm.shell("umount /sys/class /sys/firmware/acpi /sys/bus/pci/drivers");
        }
    }

    @Test
    void aGpuWithoutItsDriverIsWaitedForAndThenSaidToBeUnused() throws IOException {
        // Made-up devices, and a seq that cuts the wait short.
        vm.shell("""
                mkdir -p /run/made-up/gpu; echo pci:v00001002d00001586sv0sd0bc03sc80i00 >/run/made-up/gpu/modalias
                mkdir -p /run/made-up/npu; echo pci:v00001022d000017F0sv0sd0bc11sc80i00 >/run/made-up/npu/modalias
                printf '#!/bin/sh\\necho 1 2' >/run/made-up/seq; chmod +x /run/made-up/seq
                mount --bind /run/made-up /sys/bus/pci/devices""");
        try {
            assertThat(vm.shell("PATH=/run/made-up:$PATH /usr/libexec/1bit-os/wait-for-gpu"))
                    .contains("was not ready after 60 seconds");
            assertThat(new Operator(new Cli(work), vm).box("status").succeeded().out())
                    .contains("found, but NOT in use; serving from the CPU", "found, driver not loaded");
        } finally {
            vm.shell("umount /sys/bus/pci/devices");
        }
    }

    @Test
    void theGatewayIsConfinedAndAloneReadsTheKey() throws IOException {
        assertThat(vm.shell("""
                        pid=$(systemctl show -P MainPID 1bit-serve.service)
                        echo $(stat -c %U /proc/$pid; grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/$pid/status)
                        stat -L -c '%a %U:%G' /run/1bit/api-key""").lines())
                .containsExactly(
                        "onebit-gateway CapEff: 0000000000000000 NoNewPrivs: 1 Seccomp: 2", "640 root:onebit-gateway");
    }

    @Test
    void withNoCredentialTheBoxMakesAKeyOnce() throws IOException {
        var keys = vm.shell("""
                cp /run/1bit/api-key /run/in-force
                for _ in 1 2; do /usr/libexec/1bit-os/api-key; cat /run/1bit/api-key; done
                stat -c %a /var/lib/1bit/settings/api-key; cp /run/in-force /run/1bit/api-key
                """).lines().toList();
        assertThat(keys.getFirst()).matches("[0-9a-f]{32}");
        assertThat(keys).containsExactly(keys.getFirst(), keys.getFirst(), "600");
    }

    @Test
    void onlyNearbyAddressesReachAnyPort() throws IOException {
        // All inside the guest, from a network made for this. Port 9100 stands for a package's service.
        var reached = vm.shell("""
                ip netns add far; ip link add far0 type veth peer name far1 netns far
                ip link set far0 up; ip -n far link set far1 up
                setsid -f nc -l -k 9100 >/dev/null 2>&1
                for net in 192.168.77 203.0.113; do
                    ip address add $net.1/24 dev far0; ip -n far address add $net.7/24 dev far1
                    for port in 22 8000 9100; do
                        if ip netns exec far nc -z -w 3 $net.1 $port 2>/dev/null; then echo $net:$port; fi
                    done
                done
                ip netns delete far
                """);
        assertThat(reached.lines()).containsExactly("192.168.77:22", "192.168.77:8000", "192.168.77:9100");
        assertThat(vm.shell("nft list set inet onebit on_link4")).contains("10.0.2.0/24");
    }
}
