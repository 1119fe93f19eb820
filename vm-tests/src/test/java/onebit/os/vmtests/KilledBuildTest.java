package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.image.DiskImage;
import onebit.os.image.ImageBuilder;
import onebit.os.testing.Cli;
import onebit.os.testing.Mishaps;
import onebit.os.testing.Shared;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IORunnable;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** `build` and `flash`: killed, side by side, on full disks, and with a damaged cache. */
class KilledBuildTest {
    @TempDir
    Path work;

    @Test
    @LongTest
    void whateverBefallsABuildItsImageIsTheOldOneOrTheRightOne() throws IOException {
        var right = Sha256.of(SharedImage.path());
        var cache = Shared.cacheWithDownloads(work.resolve("cache"));
        var cli = new Cli(SharedImage.built().folder).env("ONEBIT_OS_CACHE", cache);
        var out = work.resolve("out");
        var image = Shared.write(out.resolve(ImageBuilder.IMAGE_NAME), "the image before");
        var old = Sha256.of(image);
        Supplier<ProcessBuilder> build = () -> cli.builder("build", "--offline", "-o", out);
        IORunnable requireWhole = () -> assertThat(Sha256.of(image)).isIn(old, right);

        Mishaps.withLittleRoom(cache, 20 << 20, build.get()).failed(1, "No space left on device");
        Mishaps.kill(build.get(), Duration.ofSeconds(5), 3, requireWhole);

        // Three at once, of which one dies while the others rely on what it has made.
        var other = Task.start(() -> cli.run("build", "--offline", "-o", work.resolve("other")));
        Mishaps.kill(build.get(), Duration.ofSeconds(6), 1, requireWhole);
        Cli.finish(build.get(), "").succeeded();
        other.await().succeeded();
        assertThat(List.of(Sha256.of(image), Sha256.of(work.resolve("other/1bit-os.raw"))))
                .containsOnly(right);

        Files.writeString(image, "the image before");
        Mishaps.withLittleRoom(out, 50 << 20, build.get()).failed(1, "No space left on device");
        assertThat(Sha256.of(image)).isEqualTo(old);
        var span = Mishaps.timeOf(() -> Cli.finish(build.get(), "").succeeded());
        Mishaps.kill(build.get(), span, 5, () -> {
            requireWhole.run();
            Files.writeString(image, "the image before");
        });

        damageEachKindOfEntry(cache);
        assertThat(Cli.finish(build.get(), "").succeeded().err()).contains("is damaged; making it again");
        assertThat(Sha256.of(image)).isEqualTo(right);
        assertThat(Io.list(out)).hasSize(3);
        assertThat(cache.resolve("tmp")).isEmptyDirectory();
    }

    private static void damageEachKindOfEntry(Path cache) throws IOException {
        var random = new Random(1);
        for (var kind : Io.list(cache)) {
            // A damaged download needs the network; DownloadTest has that case.
            if (Files.isDirectory(kind) && !kind.endsWith("downloads")) {
                var files = new ArrayList<>(FileUtils.listFiles(kind.toFile(), null, true));
                files.removeIf(file -> file.length() == 0 || FileUtils.isSymlink(file));
                files.sort(Comparator.naturalOrder());
                Collections.shuffle(files, random);
                for (var file : files.subList(0, Math.min(8, files.size()))) {
                    long at = random.nextLong(file.length());
                    Shared.withRegion(file.toPath(), bytes -> {
                        bytes.write(at, new byte[] {(byte) ~bytes.read(at, 1).get()});
                        return at;
                    });
                }
            }
        }
    }

    @Test
    void aDiskThatWasNotFinishedHasNoTableAndTheNextFlashFinishesIt() throws IOException {
        var image = SharedImage.path();
        var disk = Files.createDirectory(work.resolve("disks")).resolve("disk");
        var cli = new Cli(work);
        Mishaps.withLittleRoom(disk.getParent(), 50 << 20, cli.builder("flash", image, disk, "--yes"))
                .failed(1, "No space left on device");
        assertThatThrownBy(() -> DiskImage.readTable(disk)).isInstanceOf(BadInput.class);

        var span = Mishaps.timeOf(() -> cli.run("flash", image, disk, "--yes").succeeded());
        Mishaps.kill(cli.builder("flash", image, disk, "--yes"), span, 6, () -> {
            if (Assertions.catchThrowable(() -> DiskImage.readTable(disk)) == null) {
                Disks.assertSound(disk, 512);
            }
        });
        cli.run("flash", image, disk, "--yes").succeeded();
        Disks.assertSound(disk, 512);
    }
}
