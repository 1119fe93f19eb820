package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.channel.ReleaseName;
import onebit.os.debian.Packages;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.tree.HostFolder;
import onebit.os.vmtests.OwnLock;
import onebit.os.vmtests.Publisher;

/** `flash` beside bmaptool, on a loop device with the speed of a USB stick. */
record SlowStick(Ours project) {
    List<Result> measure(int runs) throws IOException {
        var release = project.release("1");
        project.writeBlockMap();
        var packages = OwnLock.packages("stick", List.of("qemu-utils"));
        Shared.PACKAGES.fetch(packages);
        var work = Shared.STORE.scratchFolder();
        HostFolder.write(
                Packages.merged(Shared.PACKAGES.unpackAll(packages)), Files.createDirectories(work.resolve("qemu")));
        var script =
                new ProcessBuilder("sh", "-ec", Io.resource(SlowStick.class, "slow-stick.sh")).directory(work.toFile());
        try (var server = new FileServer(release.getParent());
                var stick = Fixture.start(script, "the loop device")) {
            var device = stick.firstLine();
            var disk = Publisher.file(release, ReleaseName.DISK);
            var address = server.address()
                    .resolve(release.getParent().relativize(disk).toString());
            var downloaded = project.cache.resolve("downloads/" + Sha256.of(disk));
            return List.of(
                    row("flash-stick", runs, project.image, "1bit-os.raw", device, downloaded),
                    row("flash-stick-address", runs, address, address, device, downloaded));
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
                _ -> Result.time(RootSandbox.ofPeers(project.image.getParent())
                        .withDevice(device)
                        .command("sh", "-ec", script, theirSource.toString(), device)));
    }
}
