package onebit.os.agent.serving;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;

/** Where an engine listens, as /usr/libexec/1bit-os/serve has left it in the runtime folder of the engine's unit. */
public final class EngineAddress {
    private static final int PORT = 8001;

    private EngineAddress() {}

    /** Empty while the model's engine does not run. {@code root} is the root of the file system. */
    public static Optional<SocketAddress> of(Path root, String model) throws IOException {
        var folder = root.resolve("run/1bit-engines").resolve(model);
        var socket = folder.resolve("api.sock");
        if (Files.exists(socket)) {
            return Optional.of(UnixDomainSocketAddress.of(socket.toString()));
        }
        String host;
        try {
            host = DurableFiles.read(folder.resolve("host")).orElse("");
        } catch (AccessDeniedException _) {
            // systemd makes the folder as root, and gives it to the engine's group a moment later.
            return Optional.empty();
        }
        // Without its line end it is still being written.
        return host.endsWith("\n")
                ? Optional.of(new InetSocketAddress(InetAddress.ofLiteral(host.strip()), PORT))
                : Optional.empty();
    }

    /** Also while it loads and does not listen yet. */
    public static boolean isStarted(Path root, String model) {
        return Files.isDirectory(root.resolve("run/1bit-engines").resolve(model));
    }
}
