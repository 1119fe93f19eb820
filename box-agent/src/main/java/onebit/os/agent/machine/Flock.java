package onebit.os.agent.machine;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.base.HostCommand;

/**
 * A lock that the image's scripts take too. Java's own file locks are fcntl's, which flock(1) does not see, so a child
 * holds it. The child ends with its input, and so also when the agent dies.
 */
public record Flock(Path file) {
    /** Waits for the holder, and returns what releases the lock. */
    public Closeable take() throws IOException {
        return hold(List.of("flock", file.toString(), "cat")).orElseThrow(() -> new IOException("cannot lock " + file));
    }

    /** Empty when another holds it. */
    public Optional<Closeable> tryTake() throws IOException {
        return hold(List.of("flock", "--nonblock", file.toString(), "cat"));
    }

    private static Optional<Closeable> hold(List<String> command) throws IOException {
        var holder = HostCommand.start(command, "util-linux");
        var input = holder.getOutputStream();
        try {
            input.write('\n');
            input.flush();
        } catch (IOException _) {
            // It has ended already.
            return Optional.empty();
        }
        if (holder.getInputStream().read() < 0) {
            return Optional.empty();
        }
        return Optional.of(() -> {
            input.close();
            // The next taker may not wait, so the lock must be free on return.
            holder.onExit().join();
        });
    }
}
