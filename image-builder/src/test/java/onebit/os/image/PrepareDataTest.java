package onebit.os.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Places;
import onebit.os.debian.Tools;
import onebit.os.disk.Layout;
import onebit.os.sandbox.Sandbox;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The boot's script with the real tools. sfdisk calls the first partition of the file "disk" disk1, so that is a file too. */
class PrepareDataTest {
    private static final String HASH = "head -c 40M disk1 | cksum; ls -s disk1";

    @TempDir
    Path work;

    // Large enough to have the spare superblock at block 32768.
    @BeforeEach
    void makeADiskWithData() throws IOException {
        Shared.judge(work, """
                mkdir run files; echo 8192 >size; : >kmsg; ln -s /work/disk run/disk; truncate -s 1M run/esp; truncate -s 4M disk
                echo type=4D21B016-B534-45C2-A9FB-5C16E091FD2D | sfdisk --quiet --label gpt --no-tell-kernel disk
                echo precious >files/kept; truncate -s 300M disk1; mke2fs -q -t ext4 -b 4096 -d files disk1""");
    }

    private Sandbox.Result boot() throws IOException {
        return Shared.PACKAGES
                .toolbox(Tools.CHECKS)
                .sandbox()
                .writable(work, "/work")
                .writable(work.resolve("run"), "/run/1bit")
                .writable(work.resolve("kmsg"), "/dev/kmsg")
                .readOnly(work.resolve("size"), "/sys/class/block/work/disk/size")
                .readOnly(Places.home().resolve("overlays/disk/usr/libexec"), "/usr/libexec")
                .attempt(List.of("dash", "/usr/libexec/1bit-os/prepare-data"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ":",
                "dd if=/dev/zero of=disk1 bs=4096 count=1 conv=notrunc",
                "yes damage | dd of=disk1 bs=4096 count=2 iflag=fullblock conv=notrunc",
                "printf x | dd of=disk1 bs=1 seek=1144 conv=notrunc"
            })
    void anExt4IsRepaired(String damage) throws IOException {
        Shared.judge(work, damage);
        var result = boot();
        assertThat(result.status()).as(result.output()).isZero();
        assertThat(Files.readSymbolicLink(work.resolve("run/data"))).hasToString("/work/disk1");
        assertThat(Shared.judge(work, "e2fsck -f -n disk1; debugfs -R 'cat kept' disk1"))
                .contains("precious");
    }

    @Test
    void aDiskThatIsTooSmallIsNamedOnTheConsole() throws IOException {
        Shared.judge(work, "sfdisk --quiet --no-tell-kernel --delete disk");
        assertThat(boot().status()).isOne();
        assertThat(work.resolve("kmsg"))
                .content()
                .contains("needs a disk of %d MiB, and /work/disk has 4 MiB"
                        .formatted(Layout.MINIMUM_DISK_SIZE / Layout.MIB));
    }

    /** Each leaves the old ext4's spare superblock where it was. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {
                "mkfs.fat -F 32 disk1 # holds vfat, not ext4",
                "mkswap disk1 # holds swap, not ext4",
                "printf secret | cryptsetup luksFormat -q --type luks1 --pbkdf-force-iterations 1000 disk1 - # holds crypto_LUKS, not ext4",
                "seq 9999999 | dd of=disk1 bs=1M count=30 iflag=fullblock conv=notrunc # holds no ext4 that can be recognised"
            })
    void anythingElseIsLeftAloneAndNamedOnTheConsole(String overwrite, String reason) throws IOException {
        var before = Shared.judge(
                work,
                "{ %s; } >/dev/null 2>&1; od -t x2 -j $((32768 * 4096 + 56)) -N 2 disk1 | grep -q ef53; %s"
                        .formatted(overwrite, HASH));
        assertThat(boot().status()).isOne();
        assertThat(Shared.judge(work, HASH)).isEqualTo(before);
        assertThat(work.resolve("run/data")).doesNotExist();
        assertThat(work.resolve("kmsg")).content().startsWith("<2>").contains(reason, "was left as it is");
        assertThat(work.resolve("run/data-problem")).content().contains(reason);
    }
}
