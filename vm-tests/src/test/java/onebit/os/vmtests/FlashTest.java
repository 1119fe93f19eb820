package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Places;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.DiskImage;
import onebit.os.store.FileStamp;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.tree.TreePath;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Flashing to files, and to loop devices that the test makes. */
class FlashTest {
    @TempDir
    Path work;

    private Cli cli;
    private Path image;

    @BeforeEach
    void setUp() throws IOException {
        cli = new Cli(work).env("HOME", work).env("SUDO_HOME", work).env("ONEBIT_OS_CACHE", Places.cache());
        image = SharedImage.path();
    }

    private String host(String script) throws IOException {
        return Cli.finish(new ProcessBuilder("sh", "-ec", script).directory(work.toFile()), "")
                .succeeded()
                .out()
                .strip();
    }

    @Test
    void aDiskThatIsSwappedBeforeTheAnswerIsNotWritten() throws IOException {
        var first = Disks.used(work.resolve("first"), 512);
        var second = Disks.used(work.resolve("second"), 512);
        var stick = Files.createSymbolicLink(work.resolve("stick"), first);
        var errors = work.resolve("errors");
        var flash = cli.builder("flash", image, stick)
                .redirectError(errors.toFile())
                .start();
        Operator.until("the question", () -> Files.readString(errors).contains("[y/N]"));
        Files.delete(stick);
        Files.createSymbolicLink(stick, second);
        var before = List.of(FileStamp.of(first), FileStamp.of(second));
        try (var answer = flash.outputWriter(UTF_8)) {
            answer.write("y\n");
        }

        assertThat(flash.onExit().join().exitValue()).isEqualTo(2);
        assertThat(errors).content().contains("no longer the disk that it was");
        assertThat(List.of(FileStamp.of(first), FileStamp.of(second))).isEqualTo(before);
    }

    @Test
    void aUsedDiskGetsASoundSystemWithIdsOfItsOwn() throws IOException {
        var disk = Disks.used(work.resolve("disk"), 512);
        assertThat(cli.run("flash", image, disk, "--yes").succeeded().out())
                .contains("BitLocker", "Secure Boot", "VRAM", "USB");
        Disks.assertSound(disk, 512);
        cli.run("flash", image, "new").succeeded();
        var tables = List.of(
                DiskImage.readTable(image), DiskImage.readTable(disk), DiskImage.readTable(work.resolve("new")));
        assertThat(tables.get(1).partitions())
                .extracting(Gpt.Partition::label)
                .containsExactly("esp", "verity_0", "root_0");
        assertThat(tables.stream().flatMap(table -> table.partitions().stream()).map(Gpt.Partition::id))
                .doesNotHaveDuplicates();
        // With the first table gone, the one at the disk's end must be ours too.
        assertThat(Shared.judge(
                        work, "dd if=/dev/zero of=disk bs=512 seek=1 count=33 conv=notrunc; sfdisk --dump disk"))
                .contains("root_0")
                .doesNotContain("\"old\"");
    }

    @Test
    void itAsksFirstAndOffersTheUsersKeys() throws IOException {
        host("mkdir .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id; truncate -s 10G disk");
        var before = FileStamp.of(work.resolve("disk"));
        Cli.finish(cli.builder("flash", image, "disk"), "").failed(1, "nothing was written");
        Cli.finish(cli.builder("flash", image, "disk"), "y\nn\n")
                .failed(1, ".ssh/id.pub", "10.0 GiB", "nothing was written");
        assertThat(FileStamp.of(work.resolve("disk"))).isEqualTo(before);
        Cli.finish(cli.builder("flash", image, "disk"), "y\nYES\n").succeeded();
        assertThat(Disks.esp(work.resolve("disk"))
                        .require("/setup/ssh-keys.txt")
                        .text())
                .isEqualTo(Files.readString(work.resolve(".ssh/id.pub")));
    }

    @Test
    void whatCannotWorkIsRefusedBeforeAByteIsWritten() throws IOException {
        host("truncate -s 8G small; truncate -s 10G disk");
        var before = FileStamp.of(work.resolve("disk")) + FileStamp.of(work.resolve("small"));
        cli.run("flash", image, "small", "--yes").failed(2, "it holds 8.0 GiB, and 9.6 GiB are needed");
        cli.run("flash", image, "/dev/no-such-disk", "--yes").failed(2, "no such device");
        var damaged = Disks.writtenWithDd(image, work.resolve("damaged"), Disks.SIZE);
        cli.run("flash", damaged, damaged, "--yes").failed(2, "it is the image itself");
        Shared.withRegion(damaged, disk -> {
            long at = Layout.ROOT_OFFSET + 50_000_000;
            disk.write(at, new byte[] {(byte) ~disk.read(at, 1).get()});
            return disk;
        });
        cli.run("flash", damaged, "disk", "--yes").failed(2, "its root is damaged");
        Shared.judge(work, "head -c 20M /dev/urandom | zstd -q | head -c 10M >cut.zst");
        cli.run("flash", "cut.zst", "disk", "--yes").failed(2, "cut.zst is damaged or cut short");
        Shared.write(work.resolve("box.toml"), "time_zone = \"US/Eastern\"");
        cli.run("flash", image, "disk", "--yes", "--config", "box.toml").failed(2, "US/Eastern");
        assertThat(FileStamp.of(work.resolve("disk")) + FileStamp.of(work.resolve("small")))
                .isEqualTo(before);
    }

    @Test
    void aDiskWithLargeSectorsIsRefusedWhileInUseAndThenLaidOutForThem() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "loop devices need root");
        var file = Disks.used(work.resolve("disk"), 4096);
        Files.write(work.resolve("tiny.gguf"), ProbeModel.gguf());
        Shared.write(work.resolve("box.toml"), "models = [\"tiny.gguf\"]");
        var loop = host("losetup --find --show --partscan --sector-size 4096 disk");
        try {
            // This host's kernel may not read a GPT by itself, nor have anything to make the device node.
            var name = TreePath.name(loop) + "p1";
            host("partx --update %s || true; mknod part b $(tr : ' ' </sys/class/block/%s/dev); mkdir mnt"
                    .formatted(loop, name));
            cli.run("flash", image, "part", "--yes").failed(2, "it is a partition");
            cli.run("flash", image, file, "--yes").failed(2, "in use as " + loop);
            var mounted =
                    new Cli(work).through("unshare", "--mount", "sh", "-ec", "mount -o ro part mnt; exec \"$@\"", "sh");
            mounted.run("flash", image, loop, "--yes").failed(2, "it is mounted at " + work.resolve("mnt"));
            // Mounted where this process cannot see it, as by a container.
            var hidden = new Cli(work)
                    .through(
                            "unshare",
                            "--mount",
                            "sh",
                            "-ec",
                            "mount -o ro part mnt; exec nsenter --mount=/proc/$PPID/ns/mnt --wd=. sh -c '\"$@\"' sh \"$@\" 3<mnt",
                            "sh");
            hidden.run("flash", image, loop, "--yes").failed(2, "the kernel says that it is in use");
            assertThat(DiskImage.readTable(file).partitions())
                    .extracting(Gpt.Partition::label)
                    .containsExactly("old");

            cli.run("flash", image, loop, "--yes", "--config", "box.toml").succeeded();
        } finally {
            host("losetup --detach " + loop);
        }
        Disks.assertSound(file, 4096);
        var data = "'disk?offset=%d'"
                .formatted(DiskImage.readTable(file).partitions().get(5).offset());
        Shared.judge(
                work, "e2fsck -f -n %s; debugfs -R 'dump /lib/1bit/models/tiny/tiny.gguf copy' %1$s".formatted(data));
        assertThat(work.resolve("copy")).hasBinaryContent(ProbeModel.gguf());
    }
}
