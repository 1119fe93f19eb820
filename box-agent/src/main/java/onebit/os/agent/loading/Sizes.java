package onebit.os.agent.loading;

import java.io.IOException;

/** The memory figures, in bytes, that decide whether a model may load. */
public interface Sizes {
    /** What all loaded models together may take. */
    long budget() throws IOException;

    /** What the model takes once it is loaded with its stored options. */
    long memoryOf(String model) throws IOException;

    /** Whether the GPU's driver has that much to give at this moment. */
    boolean isFree(long bytes) throws IOException;
}
