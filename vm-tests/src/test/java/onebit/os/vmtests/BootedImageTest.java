package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import onebit.os.debian.Tools;
import onebit.os.format.Gpt;
import onebit.os.image.DiskImage;
import onebit.os.image.Layout;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One first boot of the shared image, written as dd would, on a host whose /dev/kvm is an empty file. */
class BootedImageTest {
    @TempDir
    static Path work;

    private static Vm vm;

    @BeforeAll
    static void boot() throws IOException {
        var spec = VmSpec.of(SharedImage.path(), TestProject.WORK.resolve("booted.log"));
        vm = Vm.boot(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), spec, Files.createFile(work.resolve("kvm")));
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
                                "systemctl show -P DeviceAllow 1bit-serve.service; id -Gn onebit; grep ^Groups /proc/$(systemctl show -P MainPID 1bit-serve.service)/status"))
                .contains("/dev/kfd rw", "char-drm rw", " 924");
    }

    @Test
    void aGpuWithoutItsDriverIsWaitedForAndThenSaidToBeUnused() throws IOException {
        // A made-up device, and a seq that cuts the wait short.
        vm.shell("""
                mkdir -p /run/made-up/gpu; echo pci:v00001002d00001586sv0sd0bc03sc80i00 >/run/made-up/gpu/modalias
                printf '#!/bin/sh\\necho 1 2' >/run/made-up/seq; chmod +x /run/made-up/seq
                mount --bind /run/made-up /sys/bus/pci/devices""");
        try {
            assertThat(vm.shell("PATH=/run/made-up:$PATH /usr/libexec/1bit-os/wait-for-gpu"))
                    .contains("was not ready after 60 seconds");
            assertThat(new Operator(new Cli(work), vm).box("status").succeeded().out())
                    .contains("found, but NOT in use; serving from the CPU");
        } finally {
            vm.shell("umount /sys/bus/pci/devices");
        }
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
    void onlyNearbyAddressesReachSshAndTheApi() throws IOException {
        // All inside the guest, on its loopback interface.
        var reached = vm.shell("""
                for from in 192.168.77.1 203.0.113.7; do
                    ip address add $from/32 dev lo
                    for port in 22 8000; do
                        curl -s -o /dev/null --http0.9 --connect-timeout 2 -m 5 -w '%{num_connects} ' --interface $from http://127.0.0.1:$port/health
                    done
                done; true
                """);
        assertThat(reached).isEqualTo("1 1 0 0");
        assertThat(vm.shell("nft list set inet onebit on_link4")).contains("10.0.2.0/24");
    }
}
