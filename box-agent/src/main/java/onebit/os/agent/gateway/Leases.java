package onebit.os.agent.gateway;

import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.function.BooleanSupplier;

/** How a request gets an engine, and keeps it from being unloaded. */
public interface Leases {
    /** The engine is not unloaded until this is closed. */
    interface Lease extends Closeable {
        SocketAddress address();

        /** Asks the agent to check the engine, whose answer suggests that it has lost its GPU. */
        void suspect();
    }

    /**
     * Returns at once for a model that is loaded. Otherwise it has the agent load it, and waits.
     *
     * @param clientGone asked on the calling thread; the wait then ends with an IOException
     * @throws onebit.os.base.Failure with the reason: TryLater when there is no room now, BadInput when it can never
     *     fit, and Failed when it did not load
     */
    Lease acquire(String model, BooleanSupplier clientGone) throws IOException;

    /** Whether the model's engine was stopped on purpose: by a command, for room, or after its idle time. */
    boolean isUnloadedOnPurpose(String model) throws IOException;
}
