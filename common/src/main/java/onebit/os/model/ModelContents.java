package onebit.os.model;

import java.util.HashMap;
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
    public long weights() {
        return files.entrySet().stream()
                .filter(file -> Companion.of(file.getKey()).isEmpty())
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    /** The same model in another quantisation, whose header is taken to be alike. */
    public ModelContents withWeights(String otherName, long bytes) {
        var others = new HashMap<>(files);
        others.keySet().removeIf(file -> Companion.of(file).isEmpty());
        others.put("model.gguf", bytes);
        return new ModelContents(otherName, header, others);
    }

    public long size() {
        return files.values().stream().mapToLong(Long::longValue).sum();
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
