package onebit.os.vmtests;

import java.io.IOException;
import java.net.URI;
import onebit.os.vm.Api;
import org.testcontainers.images.builder.Transferable;

/** A container of the shared image's root, in which the box's own scripts start nginx and the engine. */
final class RootContainer extends ImageContainer {
    static final String KEY = "first-key";

    RootContainer() throws IOException {
        withExposedPorts(8000);
        withCopyToContainer(Transferable.of(KEY), "/credentials/api-key");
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

    /** Starts a command as the engine's user, and leaves it running. */
    void startEngine(String command) throws IOException {
        shell("setsid -f setpriv --reuid=onebit --regid=onebit --clear-groups " + command + " >/tmp/engine.log 2>&1");
    }

    void restartProxyWithKeyFile(String text) throws IOException {
        copyFileToContainer(Transferable.of(text), "/credentials/1bit.api-key");
        shell("""
                /usr/libexec/1bit-os/api-key; cat /run/1bit/api-key >/credentials/api-key
                old=$(cat /run/1bit-proxy/nginx.pid); kill "$old"
                until new=$(cat /run/1bit-proxy/nginx.pid) && [ "${new:-$old}" != "$old" ]; do sleep 0.05; done
                """);
    }
}
