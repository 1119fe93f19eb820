package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.channel.ReleaseName;
import onebit.os.debian.Packages;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.tree.HostFolder;
import onebit.os.vmtests.OwnLock;

/** `flash` beside bmaptool, on a loop device with the speed of a USB stick. */
record SlowStick(Ours project) {
    List<Result> measure(int runs) throws IOException {
        var release = project.release("1", CompressionLevel.FAST);
        var out = project.image.getParent();
        Result.time(Mkosi.inTools(out, "bmaptool", "create", "-o", "map", "1bit-os.raw"));
        var packages = OwnLock.packages("stick", List.of("qemu-utils"));
        Shared.PACKAGES.fetch(packages);
        var work = Shared.STORE.scratchFolder();
        HostFolder.write(
                Packages.merged(Shared.PACKAGES.unpackAll(packages)), Files.createDirectories(work.resolve("qemu")));
        // The script keeps the device for as long as its input is open.
        var stick = new ProcessBuilder("sh", "-ec", Io.resource(SlowStick.class, "slow-stick.sh"))
                .directory(work.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (var server = new FileServer(release.getParent());
                var _ = stick.getOutputStream()) {
            var device = stick.inputReader().readLine();
            if (device == null) {
                throw new IOException("cannot make the loop device");
            }
            var disk = Rows.fileOf(release, ReleaseName.DISK);
            var address = server.address()
                    .resolve(release.getParent().relativize(disk).toString());
            var downloaded = project.cache.resolve("downloads/" + Sha256.of(disk));
            return List.of(
                    row("flash-stick", runs, project.image, "1bit-os.raw", device, downloaded),
                    row("flash-stick-address", runs, address, address, device, downloaded));
        } finally {
            stick.onExit().join();
        }
    }

    private Result row(String name, int runs, Object ourSource, Object theirSource, String device, Path downloaded)
            throws IOException {
        // bmaptool checks what it reads against the map's hashes, so a copy from the device is a read-back.
        var script =
                "bmaptool copy --bmap map \"$0\" $1; blockdev --flushbufs $1; bmaptool copy --bmap map $1 /tmp/back";
        return Result.interleaved(
                name,
                runs,
                _ -> {
                    Files.deleteIfExists(downloaded);
                    return project.time("flash", ourSource, device, "--yes");
                },
                _ -> Result.time(Mkosi.withDevice(
                        device, project.image.getParent(), "sh", "-ec", script, theirSource.toString(), device)));
    }
}
