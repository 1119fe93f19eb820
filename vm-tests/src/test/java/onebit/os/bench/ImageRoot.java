package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.debian.Packages;
import onebit.os.image.DiskImage;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Shared;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.vmtests.OwnLock;

/** The image's root as a folder, with a peer's packages beside its own, to run the box's program without a VM. */
final class ImageRoot {
    private ImageRoot() {}

    static Path write(Path folder, Path image, List<LockedPackage> peer) throws IOException {
        Shared.PACKAGES.fetch(peer);
        var theirs = Packages.merged(Shared.PACKAGES.unpackAll(peer));
        var root = Files.createDirectories(folder);
        DiskImage.withRoot(image, ours -> {
            var both = Tree.builder()
                    .overlay(theirs.filter(path -> path.startsWith("/usr")))
                    .overlay(ours)
                    .build();
            HostFolder.write(both.filter(path -> !path.matches("/usr/lib/(modules|firmware)(/.*)?")), root);
            return root;
        });
        // The JVM uses its class archive only while the jar has the date that it has in the image.
        Files.setLastModifiedTime(
                root.resolve("usr/lib/1bit-os/java/box.jar"),
                FileTime.from(Shared.PROJECT.lock().date()));
        for (var script : List.of("systemctl", "start-agent")) {
            var file = root.resolve("usr/libexec/1bit-os").resolve(script);
            Files.writeString(file, Io.resource(OwnLock.class, script)).toFile().setExecutable(true);
        }
        return root;
    }
}
