package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedCollection;
import java.util.SequencedMap;

/** Hashes a value by its structure, so that how a class prints itself never decides a cache key or a release. */
public final class ValueHash {
    private final MessageDigest digest = Sha256.newDigest();

    private ValueHash() {}

    /** Takes text, numbers, paths, times, collections, records and {@link Hashable}s, and refuses anything else. */
    public static Sha256 of(Object value) {
        var hash = new ValueHash();
        hash.add(value);
        return Sha256.finish(hash.digest);
    }

    private void add(Object value) {
        switch (value) {
            case String text -> addText(text);
            case Hashable hashable -> add(hashable.hashedParts());
            case Sha256 hash -> addText(hash.hex());
            case Integer number -> addText(Integer.toString(number));
            case Long number -> addText(Long.toString(number));
            case Boolean flag -> addText(Boolean.toString(flag));
            case Enum<?> constant -> addText(constant.name());
            case Instant time -> add(List.of(time.getEpochSecond(), time.getNano()));
            case Path path -> addText(path.toFile().getPath());
            case Optional<?> optional -> add(optional.stream().toList());
            case SequencedMap<?, ?> map -> add(map.sequencedEntrySet());
            case Map<?, ?> map -> add(map.entrySet());
            case Map.Entry<?, ?> entry -> add(List.of(entry.getKey(), entry.getValue()));
            case SequencedCollection<?> items -> {
                addLength('[', items.size());
                items.forEach(this::add);
            }
            // Set.of and Map.of give another order in each run.
            case Collection<?> items ->
                add(items.stream().map(item -> of(item).hex()).sorted().toList());
            case Record record -> add(partsOf(record));
            default -> throw new IllegalArgumentException(value.getClass().getName() + " must implement Hashable");
        }
    }

    /** The name tells apart the records of one sealed type. */
    private static List<Object> partsOf(Record record) {
        var parts = new ArrayList<Object>(List.of(record.getClass().getSimpleName()));
        try {
            for (var component : record.getClass().getRecordComponents()) {
                var accessor = component.getAccessor();
                accessor.setAccessible(true);
                parts.add(accessor.invoke(record));
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot read " + record.getClass().getName(), e);
        }
        return parts;
    }

    private void addText(String text) {
        var bytes = text.getBytes(UTF_8);
        addLength('"', bytes.length);
        digest.update(bytes);
    }

    private void addLength(char kind, int length) {
        digest.update((byte) kind);
        digest.update(Io.littleEndian(Integer.BYTES).putInt(length).array());
    }
}
