package onebit.os.vm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.api.Connection;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.Failed;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;

/** Root's shell in a VM, through the locked OpenSSH and a key that is made for this VM alone. */
public final class Ssh {
    private final Sandbox sandbox;
    private final Path folder;
    private final Path config;

    Ssh(Toolbox tools, Path folder, int port, int apiPort) throws IOException {
        // At its own path, so that one config serves inside the sandbox and outside.
        this.sandbox = tools.sandbox().hostNetwork().writable(folder, folder.toString());
        this.folder = folder;
        this.config = writeConfig(folder, port, apiPort);
        sandbox.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder + "/id");
    }

    /** An SSH config in which this VM is the host "vm", for the user's own ssh and for `1bit-os box`. */
    public Path config() {
        return config;
    }

    String publicKey() throws IOException {
        return Files.readString(folder.resolve("id.pub"));
    }

    public Sandbox.Result attempt(String script) throws IOException {
        return sandbox.attempt(command(script));
    }

    /** Asks the VM's agent, on a connection of its own. */
    Reply.Outcome ask(Request<?> request) throws IOException {
        var process = sandbox.start(
                command(Wire.REMOTE_COMMAND), builder -> builder.redirectError(ProcessBuilder.Redirect.DISCARD));
        try {
            return new Connection(process.getInputStream(), process.getOutputStream()).send(request, _ -> {}, _ -> {});
        } catch (Connection.Lost e) {
            throw new Failed(
                    "the VM's agent does not answer",
                    "see the serial log; an image from before the agent must be built again",
                    e);
        } finally {
            Sandbox.kill(process);
        }
    }

    private List<String> command(String script) {
        return List.of("ssh", "-q", "-F", config.toString(), "vm", script);
    }

    private static Path writeConfig(Path folder, int port, int apiPort) throws IOException {
        var text = """
                Host vm
                    HostName 127.0.0.1
                    Port %s
                    User root
                    IdentityFile "%s/id"
                    IdentitiesOnly yes
                    BatchMode yes
                    StrictHostKeyChecking accept-new
                    UserKnownHostsFile "%2$s/known_hosts"
                    SetEnv %3$s=%4$d
                """.formatted(port, folder, Wire.API_PORT_VARIABLE, apiPort);
        return Files.writeString(folder.resolve("ssh_config"), text);
    }
}
