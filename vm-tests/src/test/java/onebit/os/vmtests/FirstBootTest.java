package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.disk.Layout;
import onebit.os.image.DiskImage;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vm.Api;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Disks that were written with dd or Etcher. */
class FirstBootTest {
    @TempDir
    Path work;

    @Test
    @LongTest
    void notepadsFilesAndPowerCutsLeadToAWorkingBox() throws IOException {
        var disk = Disks.writtenWithDd(SharedImage.path(), work.resolve("disk"), Disks.SIZE);
        Cli.finish(new ProcessBuilder("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work + "/id"), "")
                .succeeded();
        var sshKey = Files.readString(work.resolve("id.pub")).strip();
        Files.write(work.resolve("mine.gguf"), TestModels.shouting('z'));
        var setup = Files.createDirectory(work.resolve("setup"));
        Files.writeString(setup.resolve("SSH-Key.txt.txt"), "\uFEFF" + sshKey + " \r\n\r\n", UTF_16LE);
        Files.writeString(setup.resolve("Model-URL.TXT"), "\uFEFF http://127.0.0.1:8099/mine.gguf?download=true");
        Files.writeString(setup.resolve("passwort.txt"), "a mistake");
        Shared.judge(work, "mcopy -i disk@@1M setup/* ::setup/");

        try (var web = new FileServer(work);
                var vm = SharedImage.boot(spec -> spec.withDrives(new VmSpec.Drive(disk, VmSpec.Bus.NVME, "disk", 512))
                        .withBoxsOwnKey(""))) {
            for (var moment : List.of("Formatting future partition", "Starting 1bit-settings")) {
                vm.awaitLine(moment);
                vm.powerOn();
            }
            vm.awaitHealthy();
            var owner = new Operator(new Cli(work), vm);
            owner.tunnel(8099, web);
            Operator.until(
                    "the model",
                    () -> vm.shell("readlink /var/lib/1bit/model || true").equals("models/mine"));

            var key = owner.box("key").succeeded().out().strip();
            assertThat(new Api(vm.api().address(), key).ask("w")).isEqualTo("xyZ");
            Operator.until("the screen", () -> vm.shell("cat /dev/vcs1").contains("API key"));
            assertThat(vm.shell("cat /dev/vcs1")).contains(key, "passwort.txt is not a name");
            assertThat(vm.shell("journalctl")).doesNotContain(key);
            assertThat(vm.shell("sort -u /var/lib/1bit/settings/ssh-keys")).isEqualTo(sshKey);
            assertThat(DiskImage.readTable(disk).partitions()).hasSize(6);
        }
    }

    @Test
    void twoCopiesOfOneImageAreNotConfused() throws IOException {
        var stick = Disks.writtenWithDd(SharedImage.path(), work.resolve("stick"), Disks.SIZE);
        var nvme = Disks.writtenWithDd(SharedImage.path(), work.resolve("nvme"), Disks.SIZE);
        try (var vm = SharedImage.boot(spec -> spec.withDrives(
                new VmSpec.Drive(stick, VmSpec.Bus.USB, "stick", 512),
                new VmSpec.Drive(nvme, VmSpec.Bus.NVME, "nvme", 512)))) {
            assertThatThrownBy(vm::awaitHealthy).hasMessageContaining("two disks are copies of one image");
        }
    }

    @Test
    @LongTest
    void aDiskThatIsTooSmallIsNamedAtOnce() throws IOException {
        try (var vm = SharedImage.boot(spec -> spec.withDiskSize(8L << 30))) {
            assertThatThrownBy(vm::awaitHealthy)
                    .hasMessageContaining(
                            "needs a disk of %d MiB, and /dev/nvme0n1 has 8192 MiB",
                            Layout.MINIMUM_DISK_SIZE / Layout.MIB);
        }
    }
}
