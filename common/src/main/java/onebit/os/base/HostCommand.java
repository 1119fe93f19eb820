package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;

/** Runs one of the few programs that must be the host's own: lsblk for its disks, ssh for its user's settings, crontab. */
public final class HostCommand {
    private HostCommand() {}

    public record Result(int status, String output, String errors) {}

    public static Result run(List<String> command, String debianPackage) throws IOException {
        var output = new StringBuilder();
        var result =
                run(command, debianPackage, _ -> {}, line -> output.append(line).append('\n'));
        return new Result(result.status(), output.toString(), result.errors());
    }

    /** Hands over each line of the output as it comes. */
    public static Result run(
            List<String> command, String debianPackage, IOConsumer<OutputStream> input, Consumer<String> lines)
            throws IOException {
        var process = start(command, debianPackage);
        try {
            var errors = Task.start(() -> IOUtils.toString(process.getErrorStream(), UTF_8));
            var sent = Task.start(() -> {
                try (var in = process.getOutputStream()) {
                    input.accept(in);
                }
                return true;
            });
            process.inputReader(UTF_8).lines().forEach(lines);
            int status = process.onExit().join().exitValue();
            // If the command failed, a broken pipe on its input is only a consequence, and is ignored.
            if (status == 0) {
                sent.await();
            }
            return new Result(status, "", errors.await().strip());
        } finally {
            process.destroy();
        }
    }

    /** Where the PATH has this program. */
    public static Optional<Path> find(String program) {
        return Stream.of(Places.variable("PATH").orElse("").split(":"))
                .map(folder -> Path.of(folder, program).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    public static Process start(List<String> command, String debianPackage) {
        try {
            return new ProcessBuilder(command).start();
        } catch (IOException e) {
            throw new Failed(
                    "cannot start " + command.getFirst(),
                    "install it; Debian and Ubuntu call its package " + debianPackage,
                    e);
        }
    }
}
