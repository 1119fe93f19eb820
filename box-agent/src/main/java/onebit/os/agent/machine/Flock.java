package onebit.os.agent.machine;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.base.HostCommand;

/**
 * A lock shared with the image's scripts. Java's file locks use fcntl, which flock(1) does not see, so a child process
 * holds the lock. The child exits when its stdin closes, which also happens when the agent dies.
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
            // flock has already exited, so it did not get the lock.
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
