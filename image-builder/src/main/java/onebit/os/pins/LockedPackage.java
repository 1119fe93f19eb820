package onebit.os.pins;

import java.util.List;
import onebit.os.base.Sha256;

/**
 * One .deb file.
 *
 * @param path in the archive's pool or, for a local package, relative to the definition
 * @param sets the names of the package sets that need it
 */
public record LockedPackage(
        String name, String version, String path, boolean local, long size, Sha256 sha256, List<String> sets) {
    public LockedPackage inSets(List<String> names) {
        return new LockedPackage(name, version, path, local, size, sha256, List.copyOf(names));
    }
}
