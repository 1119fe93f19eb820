package onebit.os.agent.status;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.base.Task;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** One part of the status, read on a thread of its own, so that one that hangs hides no other. */
final class StatusPart<T> {
    private final String what;
    private final IOSupplier<T> read;
    private final Duration patience;

    /** While this hangs, no other reading starts. The screen asks all the time, and threads would pile up. */
    private volatile @Nullable Task<T> overdue;

    interface Reading<T> {
        /** Empty if it failed or took too long, which is then added to the problems. */
        Optional<T> await(List<String> problems);
    }

    StatusPart(String what, IOSupplier<T> read, Duration patience) {
        this.what = what;
        this.read = read;
        this.patience = patience;
    }

    Reading<T> start() {
        var earlier = overdue;
        if (earlier != null && !earlier.isDone()) {
            return problems -> await(earlier, Duration.ZERO, problems);
        }
        var task = Task.start(read);
        long started = System.nanoTime();
        return problems -> await(task, patience.minusNanos(System.nanoTime() - started), problems);
    }

    private Optional<T> await(Task<T> task, Duration left, List<String> problems) {
        String reason;
        try {
            if (task.finishesWithin(left)) {
                return Optional.of(task.await());
            }
            overdue = task;
            reason = "no answer in %d s".formatted(patience.toSeconds());
        } catch (IOException | RuntimeException e) {
            reason = reason(e);
        }
        problems.add("cannot read the state of %s: %s".formatted(what, reason));
        return Optional.empty();
    }

    // The message of an exception that nobody expected may quote a secret.
    private static String reason(Exception exception) {
        return switch (exception) {
            case Failure failure -> failure.problem();
            case IOException e -> IoErrors.asFailure(e).problem();
            case UncheckedIOException e -> reason(requireNonNull(e.getCause()));
            default -> exception.getClass().getName();
        };
    }
}
