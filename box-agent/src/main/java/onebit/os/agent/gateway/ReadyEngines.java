package onebit.os.agent.gateway;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.serving.LocalHttp;

/** An engine listens before its model has loaded. This asks each run of an engine until it is ready, and no more. */
final class ReadyEngines implements AgentLeases.Engines {
    private final Path root;
    private final Map<String, Ready> ready = new ConcurrentHashMap<>();

    private record Ready(Object run, SocketAddress address) {}

    ReadyEngines(Path root) {
        this.root = root;
    }

    @Override
    public Optional<SocketAddress> knownReady(String model) throws IOException {
        var known = ready.get(model);
        return known != null && runOf(model).equals(Optional.of(known.run()))
                ? Optional.of(known.address())
                : Optional.empty();
    }

    @Override
    public boolean answers(String model) throws IOException {
        var run = runOf(model);
        var address = EngineAddress.of(root, model);
        if (run.isEmpty() || address.isEmpty() || LocalHttp.health(address.get()) != 200) {
            return false;
        }
        ready.put(model, new Ready(run.get(), address.get()));
        return run.equals(runOf(model));
    }

    @Override
    public boolean isStarted(String model) {
        return EngineAddress.isStarted(root, model);
    }

    // systemd recreates the folder each time the engine starts, so its inode and time identify the run.
    private Optional<Object> runOf(String model) throws IOException {
        try {
            var folder =
                    Files.readAttributes(root.resolve("run/1bit-engines").resolve(model), BasicFileAttributes.class);
            return Optional.of(List.of(folder.fileKey(), folder.lastModifiedTime()));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }
}
