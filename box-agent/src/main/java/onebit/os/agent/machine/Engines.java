package onebit.os.agent.machine;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.model.ModelKind;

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
     * An engine's signs of life.
     *
     * @param answers whether /health has any answer
     * @param isStopped by a signal
     * @param gpuIsBusy with any engine's work
     */
    record Pulse(boolean answers, boolean isStopped, Duration cpuTime, long bytesRead, boolean gpuIsBusy) {}

    /**
     * Starts the model's engine anew, and waits until it answers.
     *
     * @param options to use in place of the model's stored ones, until it is next loaded or the box restarts
     * @throws NotLoaded after stopping the engine again
     */
    void load(String model, Optional<List<String>> options) throws IOException;

    /** Waits for an engine that the boot or {@link #load} has started. */
    void awaitLoaded(String model) throws IOException;

    /** Returns when the engine has ended. An engine that is not running is fine. */
    void unload(String model) throws IOException;

    State state(String model) throws IOException;

    /** The models whose engines run, by name. It starts no program. */
    List<String> started() throws IOException;

    Pulse pulse(String model) throws IOException;

    /** Has the engine compute one token. Returns HTTP's status, or 0 when there was no answer in half a minute. */
    int tryRequest(String model, ModelKind kind) throws IOException;

    /** Ends the engine at once, and systemd starts it again. */
    void kill(String model) throws IOException;

    /** The last few hundred lines that the model's engine has written in this run. */
    String log(String model) throws IOException;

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
