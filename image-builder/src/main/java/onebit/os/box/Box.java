package onebit.os.box;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import onebit.os.api.JobRequest;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Upload;
import onebit.os.api.Wire;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/** A running box, whose agent is asked over one SSH connection. The first request opens it. */
public final class Box implements Closeable {
    private static final int RECONNECTS = 30;

    private final Ssh ssh;
    private @Nullable SshConnection connection;

    /** The box runs a version from before the agent, which can only be updated. */
    public static final class HasNoAgent extends IOException {
        private final String host;

        HasNoAgent(String host) {
            super(host + " runs a version of 1bit OS that has no agent yet");
            this.host = host;
        }

        public Failure asFailure() {
            return new Failed(
                    requireNonNull(getMessage()),
                    "update it first: `1bit-os box %1$s update --reboot`, or with no internet `1bit-os box %1$s update FOLDER --reboot`"
                            .formatted(host));
        }
    }

    public Box(Ssh ssh) {
        this.ssh = ssh;
    }

    public Box(String host, Optional<Path> sshConfig) {
        this(new Ssh(host, sshConfig, List.of()));
    }

    public String host() {
        return ssh.host();
    }

    public Ssh ssh() {
        return ssh;
    }

    /** Shows the request's progress, and throws its Failure. A job is followed through a lost connection. */
    public <R> R call(Request<R> request) throws IOException {
        return call(request, _ -> {});
    }

    /** {@code body} writes the bytes of an {@link Upload}. */
    public <R> R call(Request<R> request, IOConsumer<OutputStream> body) throws IOException {
        var job = new AtomicLong(request instanceof JobRequest.Follow follow ? follow.id() : 0);
        try (var view = new ProgressView(host())) {
            Reply.Outcome outcome;
            try {
                outcome = send(request, body, view.andThen(reply -> {
                    if (reply instanceof Reply.Started started) {
                        job.set(started.job());
                    }
                }));
            } catch (TryLater e) {
                if (job.get() == 0) {
                    throw e;
                }
                outcome = followAgain(job.get(), view);
            }
            return Wire.resultOf(request, outcome);
        }
    }

    private Reply.Outcome followAgain(long job, ProgressView view) throws IOException {
        for (int attempt = 1; ; attempt++) {
            try {
                Task.sleep(Duration.ofSeconds(2));
                return send(new JobRequest.Follow(job), _ -> {}, view);
            } catch (TryLater e) {
                if (attempt == RECONNECTS) {
                    throw new TryLater(
                            e.problem(),
                            "the box goes on by itself; `1bit-os box %s jobs %d` follows it".formatted(host(), job));
                }
            }
        }
    }

    private Reply.Outcome send(Request<?> request, IOConsumer<OutputStream> body, Consumer<Reply> listener)
            throws IOException {
        var open = connection == null ? new SshConnection(ssh) : connection;
        connection = open;
        boolean usable = false;
        try {
            var outcome = open.send(request, body, listener);
            // The agent hangs up on an upload that it has not read to the end.
            usable = outcome instanceof Reply.Result || Upload.lengthOf(request) == 0;
            return outcome;
        } finally {
            if (!usable) {
                close();
            }
        }
    }

    /** The next request connects again. */
    @Override
    public void close() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
