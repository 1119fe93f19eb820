package onebit.os.vmtests;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Task;
import onebit.os.model.Model;

/** The image's llama-server on this host's CPU, with a model's files where a box has them. */
final class HostEngine implements AutoCloseable {
    private final Process process;
    private final Path folder;

    /** Returns once it listens or has ended. */
    HostEngine(Model model, List<String> arguments, Path work) throws IOException {
        folder = Files.createTempDirectory(work, "");
        var stored = "/var/lib/1bit/models/" + model.name() + "/";
        var sandbox = SharedImage.onHost()
                .writable(folder, "/engine")
                .env("GGML_DISABLE_VULKAN", "1")
                .env("LLAMA_ARG_N_PARALLEL", "1");
        for (var part : model.parts()) {
            sandbox = sandbox.readOnly(part.file(), "/model/" + part.name());
        }
        var command = new ArrayList<>(List.of("llama-server", "--offline", "--verbosity", "4"));
        command.addAll(List.of(
                "--host",
                "/engine/api.sock",
                "-m",
                "/model/" + model.parts().getFirst().name()));
        arguments.forEach(argument -> command.add(argument.replace(stored, "/model/")));
        process = sandbox.start(
                command,
                builder -> builder.redirectErrorStream(true)
                        .redirectOutput(folder.resolve("log").toFile()));
        while (process.isAlive() && !log().contains("listening on")) {
            Task.sleep(Duration.ofMillis(20));
        }
    }

    SocketAddress address() {
        return UnixDomainSocketAddress.of(folder.resolve("api.sock"));
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** It quotes the model's vocabulary, cut anywhere. */
    String log() throws IOException {
        return new String(Files.readAllBytes(folder.resolve("log")), StandardCharsets.UTF_8);
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
