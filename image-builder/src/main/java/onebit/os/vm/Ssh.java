package onebit.os.vm;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Text;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;

/** Root's shell in a VM, through the locked OpenSSH and a key that is made for this VM alone. */
public final class Ssh {
    private final Sandbox sandbox;
    private final Path folder;
    private final int port;

    Ssh(Toolbox tools, Path folder, int port) throws IOException {
        this.sandbox = tools.sandbox().hostNetwork().writable(folder, "/vm");
        this.folder = folder;
        this.port = port;
        sandbox.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", "/vm/id");
    }

    String publicKey() throws IOException {
        return Files.readString(folder.resolve("id.pub"));
    }

    public Sandbox.Result attempt(String script) throws IOException {
        return sandbox.attempt(Stream.concat(command(Path.of("/vm")).stream(), Stream.of(script))
                .toList());
    }

    /** What a user types to get in with their own ssh. */
    public String userCommand() {
        return Text.shellWords(command(folder));
    }

    private List<String> command(Path keys) {
        return List.of(
                "ssh",
                "-F",
                "none",
                "-q",
                "-i",
                keys.resolve("id").toString(),
                "-o",
                "IdentitiesOnly=yes",
                "-o",
                "BatchMode=yes",
                "-o",
                "StrictHostKeyChecking=accept-new",
                "-o",
                "UserKnownHostsFile=" + keys.resolve("known_hosts"),
                "-p",
                Integer.toString(port),
                "root@127.0.0.1");
    }
}
