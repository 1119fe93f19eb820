package onebit.os.release.guard;

import java.nio.file.Path;
import java.util.List;

/**
 * One command of a job. A {@code heavy} one first waits until the host is free.
 *
 * @param asTyped how a person would run it again
 */
public record Step(String name, List<String> command, List<String> asTyped, Path folder, boolean heavy) {
    public Step(String name, List<String> command, Path folder, boolean heavy) {
        this(name, command, command, folder, heavy);
    }
}
