package onebit.os.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.base.Task;
import org.apache.commons.io.IOUtils;

/** Runs 1bit-os as a user does: in a process of its own, in some folder. */
public final class Cli {
    private final Path folder;
    private final List<String> prefix = new ArrayList<>();
    private final Map<String, String> environment = new HashMap<>();

    public record Result(int status, String out, String err) {
        public Result succeeded() {
            assertThat(status).as("%s%s", out, err).isZero();
            return this;
        }

        /** Checks the status, that there is a fix and no stack trace, and that the message has each of these parts. */
        public Result failed(int expectedStatus, String... parts) {
            assertThat(err).contains("error: ", "  fix: ").contains(parts).doesNotContain("\tat ");
            assertThat(status).as(err).isEqualTo(expectedStatus);
            return this;
        }
    }

    public Cli(Path folder) {
        this.folder = folder;
        // A test must never reach a public mirror, the snapshot archive or the hub, nor use the keys of whoever runs
        // it.
        environment.put("ONEBIT_OS_SNAPSHOTS", "http://127.0.0.1:1/");
        environment.put("ONEBIT_OS_PUBLIC_MIRRORS", "http://127.0.0.1:1/");
        environment.put("ONEBIT_OS_SECURITY_MIRROR", "http://127.0.0.1:1/");
        environment.put("HF_ENDPOINT", "http://127.0.0.1:1/");
        environment.put("ONEBIT_OS_KEYS", "/nonexistent");
        environment.put(
                "XDG_STATE_HOME", folder.toAbsolutePath().resolve("xdg-state").toString());
    }

    public Cli env(String name, Object value) {
        environment.put(name, value.toString());
        return this;
    }

    /** Runs it through another command, such as taskset. */
    public Cli through(String... command) {
        prefix.addAll(List.of(command));
        return this;
    }

    public ProcessBuilder builder(Object... arguments) {
        var command = new ArrayList<>(prefix);
        command.addAll(Program.command());
        Stream.of(arguments).map(Object::toString).forEach(command::add);
        var builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().putAll(environment);
        return builder;
    }

    public Result run(Object... arguments) throws IOException {
        return finish(builder(arguments), "");
    }

    /** Runs any command to its end, with this text on its standard input. */
    public static Result finish(ProcessBuilder builder, String input) throws IOException {
        var process = builder.start();
        var err = Task.start(() -> IOUtils.toString(process.getErrorStream(), UTF_8));
        try (var in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        var out = IOUtils.toString(process.getInputStream(), UTF_8);
        return new Result(process.onExit().join().exitValue(), out, err.await());
    }
}
