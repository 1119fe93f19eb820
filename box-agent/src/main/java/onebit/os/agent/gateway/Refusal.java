package onebit.os.agent.gateway;

import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.TryLater;

/** The gateway's own answer to a request that no engine answers. Its message says what is wrong, and what to do. */
final class Refusal extends Exception {
    private final int status;
    private final String code;

    /** {@code code} is a machine-readable error code. */
    Refusal(int status, String code, String message) {
        super(message, null, false, false);
        this.status = status;
        this.code = code;
    }

    static Refusal noEngine() {
        return new Refusal(503, "engine_unavailable", "The engine is not running yet");
    }

    /** The refusal for a model that could not be loaded. */
    static Refusal of(Failure failure) {
        var message = failure.problem() + "; " + failure.fix();
        return switch (failure) {
            case TryLater _ -> new Refusal(503, "model_unavailable", message);
            case BadInput _ -> new Refusal(400, "model_cannot_load", message);
            case Failed _ -> new Refusal(500, "model_load_failed", message);
        };
    }

    int status() {
        return status;
    }

    String in(Dialect dialect) {
        return dialect.error(status, code, String.valueOf(getMessage()));
    }
}
