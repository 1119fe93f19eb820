package onebit.os.agent.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import onebit.os.agent.machine.DurableFiles;

/**
 * What the gateway tells the agent of each model, as empty files in its runtime folder. systemd removes that folder
 * when the gateway ends. The agent never opens a file there, since the gateway is less trusted.
 *
 * @param root the root of the file system
 */
public record Demand(Path root) {
    private static final String BUSY = "busy.";
    private static final String USED = "used.";
    private static final String WANTED = "wanted.";

    /** Removes the busy and wanted marks of an earlier run. Call it when the gateway starts. */
    public void clear() throws IOException {
        for (var file : DurableFiles.list(folder())) {
            var name = DurableFiles.nameOf(file);
            if (name.startsWith(BUSY) || name.startsWith(WANTED)) {
                Files.deleteIfExists(file);
            }
        }
    }

    public void markBusy(String model) throws IOException {
        Files.write(file(BUSY, model), new byte[0]);
    }

    /** The file's time is the uptime, which unlike the date never jumps. */
    public void markIdle(String model, Duration uptime) throws IOException {
        Files.setLastModifiedTime(file(BUSY, model), FileTime.from(uptime.toNanos(), TimeUnit.NANOSECONDS));
        Files.move(file(BUSY, model), file(USED, model), StandardCopyOption.ATOMIC_MOVE);
    }

    public void markWanted(String model, boolean wanted) throws IOException {
        if (wanted) {
            Files.write(file(WANTED, model), new byte[0]);
        } else {
            Files.deleteIfExists(file(WANTED, model));
        }
    }

    /** Whether a request holds the model's engine. */
    public boolean isBusy(String model) {
        return Files.exists(file(BUSY, model), LinkOption.NOFOLLOW_LINKS);
    }

    /** Whether a request waits for the model. */
    public boolean isWanted(String model) {
        return Files.exists(file(WANTED, model), LinkOption.NOFOLLOW_LINKS);
    }

    /** The uptime at which its last answer ended. */
    Optional<Duration> lastUse(String model) throws IOException {
        try {
            var time = Files.getLastModifiedTime(file(USED, model), LinkOption.NOFOLLOW_LINKS);
            return Optional.of(Duration.ofNanos(time.to(TimeUnit.NANOSECONDS)));
        } catch (NoSuchFileException _) {
            return Optional.empty();
        }
    }

    /** False after `systemctl stop 1bit-serve`. */
    boolean gatewayRuns() {
        return Files.isDirectory(folder());
    }

    private Path file(String prefix, String model) {
        return folder().resolve(prefix + model);
    }

    private Path folder() {
        return root.resolve("run/1bit-gateway");
    }
}
