package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import onebit.os.base.Io;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.format.fat.FatReader;
import onebit.os.image.DiskImage;
import onebit.os.testing.Shared;
import onebit.os.tree.Tree;

/** Files that stand for disks. */
final class Disks {
    static final long SIZE = 12L << 30;

    private Disks() {}

    /** Random bytes wherever an image or a first boot puts anything, and another system's table and file system. */
    static Path used(Path file, int sectorSize) throws IOException {
        var random = new Random(1);
        var noise = new byte[(int) Layout.MIB];
        var old = new Gpt.Partition(
                UUID.fromString("0fc63daf-8483-4772-8e79-3d69d8477de4"),
                UUID.randomUUID(),
                "old",
                Layout.MIB,
                2048 * Layout.MIB,
                0);
        Files.createDirectories(file.getParent());
        Shared.withRegion(file, disk -> {
            for (long mib = 0; mib < SIZE / Layout.MIB; mib++) {
                if (mib < 900 || (mib % 4160 > 500 && mib % 4160 < 700) || mib > SIZE / Layout.MIB - 10) {
                    random.nextBytes(noise);
                    disk.write(mib * Layout.MIB, noise);
                }
            }
            new Gpt(UUID.randomUUID(), sectorSize, List.of(old)).write(disk, SIZE);
            return disk;
        });
        Shared.judge(
                file.getParent(),
                "mke2fs -q -F -t ext4 -b 4096 -L theirs -E nodiscard,offset=1048576 %s 524288"
                        .formatted(file.getFileName()));
        return file;
    }

    /** What dd leaves on a blank disk. */
    static Path writtenWithDd(Path image, Path file, long size) throws IOException {
        try (var in = Files.newInputStream(image)) {
            Io.copySparsely(in, file, size);
        }
        return file;
    }

    static Tree esp(Path disk) throws IOException {
        return Shared.withRegion(disk, region -> FatReader.read(region.at(Layout.ESP_OFFSET)));
    }

    /** Has sfdisk, fsck.fat and veritysetup check a flashed disk. */
    static void assertSound(Path file, int sectorSize) throws IOException {
        var image = DiskImage.read(file);
        var script = """
                sfdisk --sector-size %2$d --verify %1$s
                cut() { dd if=%1$s of=/tmp/$1 bs=4096 skip=$(($2 / 4096)) count=$(($3 / 4096)) conv=sparse status=none; }
                cut esp %3$d %4$d; cut verity %5$d %6$d; cut root %7$d %8$d
                fsck.fat -n /tmp/esp; veritysetup verify /tmp/root /tmp/verity %9$s
                """.formatted(
                        file.getFileName(),
                        sectorSize,
                        Layout.ESP_OFFSET,
                        Layout.ESP_SIZE,
                        Layout.VERITY_OFFSET,
                        Layout.VERITY_SIZE,
                        Layout.ROOT_OFFSET,
                        image.rootSize(),
                        image.rootHash());
        assertThat(Shared.judge(file.getParent(), script))
                .contains("No errors detected")
                .doesNotContain("corrupt", "mismatch");
    }
}
