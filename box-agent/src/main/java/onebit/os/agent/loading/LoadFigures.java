package onebit.os.agent.loading;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.agent.machine.DurableFiles;

/**
 * What the agent has done with the engines in this boot, for /metrics. Reading it needs no agent. The boot's own load of
 * the default model is not counted. {@code root} is the root of the file system.
 */
public record LoadFigures(Path root) {
    public enum Counter {
        LOADS,
        /** The total time that the loads took. */
        LOAD_MILLISECONDS,
        FAILED_LOADS,
        UNLOADS,
        /** Restarts of engines that hung or lost the GPU. */
        RESTARTS
    }

    /** By model. */
    public SortedMap<String, Long> of(Counter counter) throws IOException {
        var counts = new TreeMap<String, Long>();
        for (var file : DurableFiles.list(folder(counter))) {
            counts.put(DurableFiles.nameOf(file), number(file).orElse(0L));
        }
        return counts;
    }

    /** The bytes that the loaded models may take together. It is empty until the agent has run. */
    public Optional<Long> budget() throws IOException {
        return number(root.resolve("run/1bit/load-figures/budget"));
    }

    void setBudget(long bytes) throws IOException {
        if (!budget().equals(Optional.of(bytes))) {
            write(root.resolve("run/1bit/load-figures"), "budget", bytes);
        }
    }

    void add(Counter counter, String model, long amount) throws IOException {
        write(folder(counter), model, number(folder(counter).resolve(model)).orElse(0L) + amount);
    }

    private static void write(Path folder, String name, long value) throws IOException {
        synchronized (LoadFigures.class) {
            var next = Files.writeString(Files.createDirectories(folder).resolve(".next"), Long.toString(value));
            Files.move(next, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    private static Optional<Long> number(Path file) throws IOException {
        return DurableFiles.read(file).filter(text -> text.matches("\\d{1,18}")).map(Long::valueOf);
    }

    private Path folder(Counter counter) {
        return root.resolve("run/1bit/load-figures").resolve(counter.name().toLowerCase(Locale.ROOT));
    }
}
