package onebit.os.release.guard;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Places;
import onebit.os.base.Progress;

/**
 * The host's GPU lock files, held until this is closed or the program dies. flock holds them, since Java's own file
 * locks are of another kind, which a script's flock does not see.
 */
public final class GpuLocks implements Closeable {
    private final List<Process> holders = new ArrayList<>();

    /** Returns the first file that stayed locked. */
    public Optional<Path> take(List<Path> files, Instant deadline) throws IOException {
        for (var file : files) {
            long millis = Math.max(1, Duration.between(Instant.now(), deadline).toMillis());
            var holder = new ProcessBuilder(
                            "flock",
                            "--wait",
                            Double.toString(millis / 1000.0),
                            file.toAbsolutePath().toString(),
                            "/bin/sh",
                            "-c",
                            "echo held; read -r _")
                    .redirectErrorStream(true)
                    .start();
            holders.add(holder);
            var said = holder.inputReader(UTF_8).readLine();
            if (said == null) {
                return Optional.of(file);
            }
            if (!said.equals("held")) {
                throw new BadInput(said, "correct gpu-locks in the settings");
            }
        }
        return Optional.empty();
    }

    /** Whether a guard started this program, and so holds the locks for it. */
    public static boolean heldByGuard() {
        return Places.variable(Progress.GUARD_MARK).isPresent();
    }

    @Override
    public void close() throws IOException {
        for (var holder : holders) {
            holder.getOutputStream().close();
            holder.onExit().join();
        }
    }
}
