package onebit.os.agent.calls;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import onebit.os.agent.machine.Journal;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** The handler of each request. */
public final class Routes {
    private final Map<Class<?>, Handler<Request<?>, ?>> handlers = new HashMap<>();

    /** A job's handler runs again from its start after a power cut, so each of its steps must be idempotent. */
    public interface Handler<Q, R> {
        R handle(Q request, Context context) throws IOException;
    }

    public <Q extends Request<R>, R> Routes on(Class<Q> type, Handler<Q, R> handler) {
        handlers.put(type, (request, context) -> handler.handle(type.cast(request), context));
        return this;
    }

    public Set<Class<?>> types() {
        return Set.copyOf(handlers.keySet());
    }

    Reply.Outcome run(Request<?> request, Context context) {
        try {
            return Wire.result(requireNonNull(handlers.get(request.getClass())).handle(request, context));
        } catch (IOException | RuntimeException e) {
            return problemOf(e);
        }
    }

    /** What an operator is told of an exception. */
    public static Reply.Problem problemOf(Exception exception) {
        var seeLogs = "`1bit-os box HOST status` and `logs` say more";
        return switch (exception) {
            case Failure failure -> Reply.Problem.of(failure);
            case UncheckedIOException e -> problemOf(requireNonNull(e.getCause()));
            case IOException e
            when IoErrors.isDiskFull(e) ->
                new Reply.Problem(
                        Reply.Kind.FAILED, "the data partition is full", "remove a model, and run the command again");
            case IOException e ->
                new Reply.Problem(Reply.Kind.FAILED, IoErrors.asFailure(e).problem(), seeLogs);
            default -> {
                Journal.error(ExceptionUtils.getStackTrace(exception));
                yield new Reply.Problem(
                        Reply.Kind.FAILED,
                        "the agent has a bug: " + exception.getClass().getName(),
                        seeLogs);
            }
        };
    }
}
