package onebit.os.box;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import onebit.os.api.Connection;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.HostCommand;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;

/** One ssh process, joined to the agent's socket. */
final class SshConnection implements Closeable {
    private static final int NOT_FOUND = 127;

    private final Ssh ssh;
    private final Process process;
    private final Task<String> errors;
    private final Connection connection;

    SshConnection(Ssh ssh) {
        this.ssh = ssh;
        process = HostCommand.start(ssh.command(List.of(Wire.REMOTE_COMMAND)), "openssh-client");
        errors = Task.start(() -> IOUtils.toString(process.getErrorStream(), UTF_8));
        connection = new Connection(process.getInputStream(), process.getOutputStream());
    }

    Reply.Outcome send(Request<?> request, IOConsumer<OutputStream> body, Consumer<Reply> listener) throws IOException {
        try {
            return connection.send(request, body, listener);
        } catch (Connection.Lost _) {
            IOUtils.closeQuietly(process.getOutputStream());
            int status = process.onExit().join().exitValue();
            if (status == NOT_FOUND) {
                throw new Box.HasNoAgent(ssh.host());
            }
            // An ssh ControlMaster process can keep standard error open after ssh has ended.
            var said = errors.finishesWithin(Duration.ofSeconds(2)) ? errors.await() : "";
            throw status == Ssh.FAILED
                    ? ssh.failure(said)
                    : new TryLater(
                            "the agent on %s does not answer%s"
                                    .formatted(ssh.host(), said.isBlank() ? "" : ":" + Text.tail(said, 4)),
                            "`1bit-os box %s logs -u 1bit-agent` says why; docs/updates.md has the way back to the version before"
                                    .formatted(ssh.host()));
        }
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(process.getOutputStream());
        process.destroy();
    }
}
