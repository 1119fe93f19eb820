package onebit.os.vmtests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.base.Text;
import onebit.os.vm.Api;
import org.testcontainers.images.builder.Transferable;

/** A container of the shared image's root, in which nginx, the gateway and engines start as their units start them. */
final class RootContainer extends ImageContainer {
    static final String KEY = "first-key";

    private static final String AS_PROXY = "setpriv --reuid=onebit-proxy --regid=onebit-proxy --clear-groups ";

    private static final String AS_ENGINE = "setpriv --reuid=onebit --regid=onebit --clear-groups ";

    RootContainer() throws IOException {
        withExposedPorts(8000);
        withCopyToContainer(Transferable.of(KEY), "/credentials/1bit.api-key");
        withEnv("CREDENTIALS_DIRECTORY", "/credentials");
        withEnv("PATH", "/usr/libexec/1bit-os:/usr/sbin:/usr/bin");
        withCommand("sh", "-ec", """
                mkdir -p /run/1bit; echo cpu >/run/1bit/device; api-key; proxy-secrets
                install -d -o onebit-proxy /run/1bit-proxy; install -d -o onebit-gateway /run/1bit-gateway
                install -d -m 0700 -o onebit-gateway /var/lib/1bit-gateway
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
                + "; setsid -f " + AS_ENGINE + command
                + " >/tmp/" + model + ".log 2>&1");
    }

    /** As `flash` and the first version store a model: the file, and the owner's options. */
    void store(String model, Transferable gguf, String... options) {
        var folder = "/var/lib/1bit/models/" + model;
        copyFileToContainer(gguf, folder + "/model.gguf");
        copyFileToContainer(
                Transferable.of(Stream.of(options).map(option -> option + "\n").collect(joining())),
                folder + "/options");
    }

    /** The real agent, which then starts and stops the engines through a stand-in for systemctl. */
    void startAgent() throws IOException {
        for (var script : List.of("systemctl", "start-agent")) {
            copyFileToContainer(
                    Transferable.of(Io.resource(RootContainer.class, script), 0755), "/usr/libexec/1bit-os/" + script);
        }
        shell("AS_ENGINE='%s' start-agent".formatted(AS_ENGINE));
    }

    /** One call of the agent's API, as `1bit-os box` makes it, which must succeed. */
    void call(String name, String json) throws IOException {
        var request = "{\"api\":1,\"call\":\"%s\",\"with\":%s}".formatted(name, json);
        assertThat(shell("echo %s | nc -U -N /run/1bit/agent.sock".formatted(Text.shellWord(request))))
                .contains("\"type\":\"result\"");
    }

    String metrics() throws IOException {
        return shell("curl -s -H \"X-Api-Key: $(cat /run/1bit/api-key)\" http://127.0.0.1:8002/metrics");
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
