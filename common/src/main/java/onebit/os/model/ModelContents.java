package onebit.os.model;

import java.util.Map;
import java.util.Optional;
import onebit.os.gguf.GgufHeader;

/**
 * All that decides how a model runs, wherever its files are.
 *
 * @param header with the tensors of all its parts
 * @param files the size of each, by its name on the box
 */
public record ModelContents(String name, GgufHeader header, Map<String, Long> files) {
    long weights() {
        return files.entrySet().stream()
                .filter(file -> Companion.of(file.getKey()).isEmpty())
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    /** As the engine finds it on the box. */
    Optional<String> pathOf(Companion companion) {
        return fileOf(companion).map(file -> "/var/lib/1bit/models/" + name + "/" + file.getKey());
    }

    long sizeOf(Companion companion) {
        return fileOf(companion).map(Map.Entry::getValue).orElse(0L);
    }

    private Optional<Map.Entry<String, Long>> fileOf(Companion companion) {
        return files.entrySet().stream()
                .filter(file -> Companion.of(file.getKey()).equals(Optional.of(companion)))
                .min(Map.Entry.comparingByKey());
    }
}
