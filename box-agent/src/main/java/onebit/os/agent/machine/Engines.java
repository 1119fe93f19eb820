package onebit.os.agent.machine;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The engines, of which each model that is loaded has its own, as the unit 1bit-serve@NAME. "probe" is a model too. */
public interface Engines {
    enum State {
        STOPPED,
        LOADING,
        READY,
        /** It has ended by itself, whether or not systemd tries again. */
        FAILED
    }

    /**
     * Starts the model's engine anew, and waits until it answers.
     *
     * @param options to use in place of the model's stored ones, until it is next loaded or the box restarts
     * @throws NotLoaded after stopping the engine again
     */
    void load(String model, Optional<List<String>> options) throws IOException;

    /** Waits for an engine that the boot or {@link #load} has started. */
    void awaitLoaded(String model) throws IOException;

    /** Returns when its memory is free. An engine that is not running is fine. */
    void unload(String model) throws IOException;

    State state(String model) throws IOException;

    /** What the model's engine wrote last. */
    String lastLines(String model) throws IOException;

    /** The status of /health as a client gets it, through the proxy and the gateway. 0 when nothing answers. */
    int health();

    /** Whether any client's request is under way. */
    boolean isBusy() throws IOException;

    /** The message is the engine's last lines. */
    final class NotLoaded extends IOException {
        public NotLoaded(String lastLines) {
            super(lastLines);
        }
    }
}
