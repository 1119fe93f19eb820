package onebit.os.vmtests;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import onebit.os.vm.Api;
import org.testcontainers.images.builder.Transferable;

/** A container of the shared image's root, in which nginx, the gateway and engines start as their units start them. */
final class RootContainer extends ImageContainer {
    static final String KEY = "first-key";

    private static final String AS_PROXY = "setpriv --reuid=onebit-proxy --regid=onebit-proxy --clear-groups ";

    RootContainer() throws IOException {
        withExposedPorts(8000);
        withCopyToContainer(Transferable.of(KEY), "/credentials/1bit.api-key");
        withEnv("CREDENTIALS_DIRECTORY", "/credentials");
        withEnv("PATH", "/usr/libexec/1bit-os:/usr/sbin:/usr/bin");
        withCommand("sh", "-ec", """
                mkdir -p /run/1bit; echo cpu >/run/1bit/device; api-key; proxy-secrets
                install -d -o onebit-proxy /run/1bit-proxy; install -d -o onebit-gateway /run/1bit-gateway
                setpriv --reuid=onebit-gateway --regid=onebit-gateway --groups=onebit box gateway &
                exec %s proxy""".formatted(AS_PROXY));
    }

    Api api(String key) {
        return new Api(URI.create("http://%s:%d".formatted(getHost(), getMappedPort(8000))), key);
    }

    void startEngine(String model) throws IOException {
        startEngine(model, "serve " + model);
    }

    /** Starts a command as the model's engine, and leaves it running. */
    void startEngine(String model, String command) throws IOException {
        shell("install -d -m 0750 -o onebit -g onebit /run/1bit-engines/" + model
                + "; setsid -f setpriv --reuid=onebit --regid=onebit --clear-groups " + command
                + " >/tmp/" + model + ".log 2>&1");
    }

    void awaitHealthy() throws IOException {
        Operator.until("the engine", () -> api("").health(Duration.ofSeconds(5)) == 200);
    }

    void setKeyFile(String text) throws IOException {
        copyFileToContainer(Transferable.of(text), "/credentials/1bit.api-key");
        shell("api-key");
    }

    /** Stores the pair, or none if both are empty, and reloads the proxy. Gives what that printed, and its status. */
    String reloadProxy(String certificate, String key) throws IOException {
        copyFileToContainer(Transferable.of(certificate, 0600), "/var/lib/1bit/settings/tls-certificate");
        copyFileToContainer(Transferable.of(key, 0600), "/var/lib/1bit/settings/tls-key");
        return shell("proxy-secrets; set +e; MAINPID=1 " + AS_PROXY + "proxy reload 2>&1; printf $?");
    }
}
