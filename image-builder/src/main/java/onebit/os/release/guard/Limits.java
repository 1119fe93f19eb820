package onebit.os.release.guard;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * What the guard allows a step. Sizes are in bytes.
 *
 * @param memory the most that a step's processes may hold together
 * @param memoryToStart what the host must have available before a heavy step starts
 * @param memoryFloor a heavy step is ended when the host has less available
 * @param patience the longest wait for memory, GPU locks and cooling, in each try
 * @param pause before the second try; it doubles for each further one
 */
public record Limits(
        Duration time,
        long memory,
        long memoryToStart,
        long memoryFloor,
        long diskFloor,
        Duration patience,
        int tries,
        Duration pause,
        List<Path> gpuLocks) {
    public Limits withTime(Duration other) {
        return new Limits(other, memory, memoryToStart, memoryFloor, diskFloor, patience, tries, pause, gpuLocks);
    }
}
