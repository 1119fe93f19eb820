package onebit.os.agent.loading;

import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import onebit.os.agent.calls.Context;

/** Whoever waits for a change of the engines: an operator, who is told why, or requests, which may go away. */
final class Waiter {
    private final Context context;
    private final BooleanSupplier isThere;
    private final Set<String> told = new HashSet<>();

    /** Nobody waits any more. */
    static final class Gone extends RuntimeException {
        Gone() {
            super(null, null, false, false);
        }
    }

    Waiter(Context context, BooleanSupplier isThere) {
        this.context = context;
        this.isThere = isThere;
    }

    Waiter(Context context) {
        this(context, () -> true);
    }

    void requireThere() {
        if (!isThere.getAsBoolean()) {
            throw new Gone();
        }
    }

    void tell(String step) {
        requireThere();
        if (told.add(step)) {
            context.step(step);
        }
    }
}
