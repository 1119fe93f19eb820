package onebit.os.agent.boot;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.HostCommand;

/**
 * The lock that the rollback script takes too. Java's own file locks are fcntl's, which flock(1) does not see, so a
 * child holds it. The child ends with its input, and so also when the agent dies.
 */
record Flock(Path file) implements UpdateLock {
    @Override
    public Closeable take() throws IOException {
        var holder = HostCommand.start(List.of("flock", file.toString(), "cat"), "util-linux");
        var input = holder.getOutputStream();
        input.write('\n');
        input.flush();
        if (holder.getInputStream().read() < 0) {
            throw new IOException("cannot lock " + file);
        }
        return input;
    }
}
