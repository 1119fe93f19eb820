package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Task;
import onebit.os.disk.Layout;
import onebit.os.format.Tar;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.testing.Shared;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.utility.DockerImageName;

/** A container of the shared image's root: a small Debian, with no Java but the box's own, which is not on the PATH. */
class ImageContainer extends GenericContainer<ImageContainer> {
    private static final Lazy<String> IMAGE = new Lazy<>(ImageContainer::importRoot);

    ImageContainer() throws IOException {
        super(DockerImageName.parse(IMAGE.get()));
        withImagePullPolicy(_ -> false);
    }

    /** Stands for a user's own machine, on which 1bit-os makes sandboxes and reaches the Debian mirror. */
    static ImageContainer asHost() throws IOException {
        return new ImageContainer()
                .withPrivilegedMode(true)
                .withNetworkMode("host")
                .withEnv(
                        "ONEBIT_OS_MIRROR",
                        Shared.MIRROR.primary().orElseThrow().toString())
                .withEnv("ONEBIT_OS_SNAPSHOTS", "http://127.0.0.1:1/")
                .withCommand("sleep", "infinity");
    }

    final ImageContainer sharing(Path path) {
        return withFileSystemBind(path.toString(), path.toString(), BindMode.READ_WRITE);
    }

    final String shell(String script) throws IOException {
        try {
            var result = execInContainer("sh", "-ec", script);
            assertThat(result.getExitCode())
                    .as(result.getStdout() + result.getStderr())
                    .isZero();
            return result.getStdout();
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
    }

    private static String importRoot() throws IOException {
        var tar = TestProject.WORK.resolve("root.tar");
        Shared.withRegion(SharedImage.path(), disk -> {
            try (var out = Io.buffered(tar)) {
                Tar.write(
                        new Tar.Archive(new ErofsReader(disk.at(Layout.ROOT_OFFSET)).readTree(), Map.of()),
                        Shared.DATE,
                        out);
            }
            return tar;
        });
        return new ImageFromDockerfile("localhost/1bit-os-test", true)
                .withFileFromPath("root.tar", tar)
                .withFileFromString("Dockerfile", "FROM scratch\nADD root.tar /\n")
                .get();
    }
}
