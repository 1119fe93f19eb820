package onebit.os.pins;

import java.time.Instant;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** Every Debian package of the image and of the tools, as apt chose them from the index of {@code date}. */
public record Lock(AptRequest request, Instant date, List<LockedPackage> packages) {
    public List<LockedPackage> set(String name) {
        return packages.stream().filter(locked -> locked.sets().contains(name)).toList();
    }

    /** Each package's version, by its name. If sets have different versions, which is rare, all are listed. */
    public SortedMap<String, String> versions() {
        var versions = new TreeMap<String, String>();
        packages.forEach(locked -> versions.merge(locked.name(), locked.version(), (one, other) -> one + ", " + other));
        return versions;
    }
}
