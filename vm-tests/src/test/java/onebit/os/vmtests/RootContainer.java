package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Task;
import onebit.os.format.Tar;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.image.Layout;
import onebit.os.testing.Shared;
import onebit.os.vm.Api;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.images.builder.ImageFromDockerfile;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.DockerImageName;

/** A container of the shared image's root, in which the box's own scripts start nginx and the engine. */
final class RootContainer extends GenericContainer<RootContainer> {
    static final Lazy<String> IMAGE = new Lazy<>(RootContainer::importRoot);

    RootContainer() throws IOException {
        super(DockerImageName.parse(IMAGE.get()));
        withImagePullPolicy(_ -> false);
        withExposedPorts(8000);
        withCopyToContainer(Transferable.of("first-key"), "/credentials/api-key");
        withEnv("CREDENTIALS_DIRECTORY", "/credentials");
        // As its unit does, starts the proxy again when it ends.
        withCommand("sh", "-c", """
                mkdir -p /run/1bit; echo cpu >/run/1bit/device; install -d -o onebit-proxy /run/1bit-proxy
                while :; do setpriv --reuid=onebit-proxy --regid=onebit-proxy --clear-groups /usr/libexec/1bit-os/proxy; done
                """);
    }

    Api api(String key) {
        return new Api(URI.create("http://%s:%d".formatted(getHost(), getMappedPort(8000))), key);
    }

    String shell(String script) throws IOException {
        try {
            var result = execInContainer("sh", "-ec", script);
            assertThat(result.getExitCode()).as(result.getStderr()).isZero();
            return result.getStdout();
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
    }

    /** Starts a command as the engine's user, and leaves it running. */
    void startEngine(String command) throws IOException {
        shell("setsid -f setpriv --reuid=onebit --regid=onebit --clear-groups " + command + " >/tmp/engine.log 2>&1");
    }

    void restartProxyWithKeyFile(String text) throws IOException {
        copyFileToContainer(Transferable.of(text), "/credentials/api-key");
        shell("""
                old=$(cat /run/1bit-proxy/nginx.pid); kill "$old"
                until [ -s /run/1bit-proxy/nginx.pid ] && [ "$(cat /run/1bit-proxy/nginx.pid)" != "$old" ]; do sleep 0.05; done
                """);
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
