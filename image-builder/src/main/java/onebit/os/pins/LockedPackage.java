package onebit.os.pins;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Sha256;

/**
 * One .deb file.
 *
 * @param path in the archive's pool or, for a local package, relative to the definition
 * @param sets the names of the package sets that need it
 * @param listed for a held package, the date of an older index that had it, by which the snapshot archive finds it
 */
public record LockedPackage(
        String name,
        String version,
        String path,
        boolean local,
        long size,
        Sha256 sha256,
        List<String> sets,
        Optional<Instant> listed) {
    public LockedPackage(
            String name, String version, String path, boolean local, long size, Sha256 sha256, List<String> sets) {
        this(name, version, path, local, size, sha256, sets, Optional.empty());
    }

    /** The same package with {@code listed} set to this index date, unless it is set already. */
    public LockedPackage listedOn(Instant date) {
        return new LockedPackage(name, version, path, local, size, sha256, sets, Optional.of(listed.orElse(date)));
    }

    public LockedPackage inSets(List<String> names) {
        return new LockedPackage(name, version, path, local, size, sha256, List.copyOf(names), listed);
    }
}
