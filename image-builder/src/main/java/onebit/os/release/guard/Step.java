package onebit.os.release.guard;

import java.nio.file.Path;
import java.util.List;

/** One command of a job. A {@code heavy} one first waits until the host is free. */
public record Step(String name, List<String> command, Path folder, boolean heavy) {}
