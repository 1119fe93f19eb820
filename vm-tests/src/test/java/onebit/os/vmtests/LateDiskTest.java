package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Task;
import onebit.os.image.DiskImage;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A USB stick that the firmware sees, and the kernel does not at first. */
@LongTest
class LateDiskTest {
    @TempDir
    Path work;

    private Vm bootAndUnplug() throws IOException {
        var image = SharedImage.project("late-disk")
                .imageKeys("cmdline = [\"ignore_loglevel\"]")
                .build();
        var stick = Disks.writtenWithDd(image, work.resolve("stick"), Disks.SIZE);
        var vm = SharedImage.boot(spec -> spec.withDrives(new VmSpec.Drive(stick, VmSpec.Bus.USB, "stick", 512))
                .withDevices(Map.of(), List.of("-monitor", "unix:/vm/monitor,server,nowait")));
        vm.awaitLine("Linux version");
        tellQemu(vm, "device_del stick");
        return vm;
    }

    private static void tellQemu(Vm vm, String command) throws IOException {
        // A socket's path must be short.
        var link = Files.createTempDirectory("").resolve("monitor");
        Files.createSymbolicLink(link, vm.ssh().config().resolveSibling("monitor"));
        try (var monitor = SocketChannel.open(UnixDomainSocketAddress.of(link))) {
            monitor.write(UTF_8.encode(command + "\ninfo status\n"));
            assertThat(new BufferedReader(Channels.newReader(monitor, UTF_8))
                            .lines()
                            .anyMatch(line -> line.contains("VM status")))
                    .isTrue();
        } finally {
            Io.deleteTree(link.getParent());
        }
    }

    @Test
    void theBootGoesOnWhenItAppearsHalfAMinuteLater() throws IOException {
        try (var vm = bootAndUnplug()) {
            var later = Instant.now().plusSeconds(30);
            vm.awaitLine("waiting up to 90 seconds for the disk with the boot partition 1b170000-");
            Task.sleep(Duration.between(Instant.now(), later));
            tellQemu(
                    vm,
                    "drive_add 0 if=none,id=again,format=raw,file=/drives/stick\ndevice_add usb-storage,drive=again");
            vm.awaitHealthy();
        }
    }

    @Test
    void theConsoleNamesTheDiskThatNeverAppeared() throws IOException {
        var esp =
                DiskImage.readTable(SharedImage.path()).partitions().getFirst().id();
        try (var vm = bootAndUnplug()) {
            assertThatThrownBy(vm::awaitHealthy)
                    .hasMessageContaining("no disk with the boot partition %s appeared in 90 seconds", esp);
        }
    }
}
