package onebit.os.agent.loading;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import onebit.os.agent.machine.Flock;
import onebit.os.agent.machine.Machine;

/** The lock that `1bit-gpu-lock` takes for a measurement. A load holds it too, so that no measurement begins beside one. */
public record GpuLock(Machine machine) {
    private static final String PATH = "/run/lock/1bit-gpu.lock";

    /** Empty when another holds it. */
    Optional<Closeable> tryTake() throws IOException {
        var file = machine.path(PATH);
        return Files.exists(file) ? new Flock(file).tryTake() : Optional.of(() -> {});
    }

    public boolean isHeld() throws IOException {
        var taken = tryTake();
        if (taken.isPresent()) {
            taken.get().close();
        }
        return taken.isEmpty();
    }
}
