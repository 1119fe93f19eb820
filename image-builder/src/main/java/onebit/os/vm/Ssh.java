package onebit.os.vm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;

/** Root's shell in a VM, through the locked OpenSSH and a key that is made for this VM alone. */
public final class Ssh {
    private final Sandbox sandbox;
    private final Path folder;
    private final Path config;

    Ssh(Toolbox tools, Path folder, int port) throws IOException {
        // At its own path, so that one config serves inside the sandbox and outside.
        this.sandbox = tools.sandbox().hostNetwork().writable(folder, folder.toString());
        this.folder = folder;
        this.config = writeConfig(folder, port);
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
        return sandbox.attempt(
                Stream.of("ssh", "-q", "-F", config.toString(), "vm", script).toList());
    }

    private static Path writeConfig(Path folder, int port) throws IOException {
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
                """.formatted(port, folder);
        return Files.writeString(folder.resolve("ssh_config"), text);
    }
}
