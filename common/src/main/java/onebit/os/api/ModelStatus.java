package onebit.os.api;

import java.util.List;
import java.util.Optional;

/**
 * The models' part of a box's status.
 *
 * @param model the default model, which is "probe" on a box that has none
 */
public record ModelStatus(String model, List<Transfer> downloads, List<String> problems, Optional<Memory> memory) {
    /** {@code budget} is the bytes that the loaded models may take together. */
    public record Memory(List<Loaded> loaded, long budget) {
        public long used() {
            return loaded.stream().mapToLong(Loaded::memory).sum();
        }
    }

    /** A model that is loaded or still loading. */
    public record Loaded(String name, long memory) {}

    /** A model that is being downloaded, uploaded or checked. {@code total} is 0 while it is not known. */
    public record Transfer(String name, long done, long total) {}
}
