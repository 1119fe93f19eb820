package onebit.os.tree;

import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What an inode holds beside its data. There are no times: an image has one date.
 *
 * @param mode the permission bits, with setuid, setgid and sticky
 * @param xattrs extended attributes by name, their values in hex
 */
public record Meta(int mode, int uid, int gid, SortedMap<String, String> xattrs) {
    public static final Meta FILE = of(0644, 0, 0);
    public static final Meta PROGRAM = of(0755, 0, 0);
    public static final Meta FOLDER = of(0755, 0, 0);
    public static final Meta LINK = of(0777, 0, 0);

    public static Meta of(int mode, int uid, int gid) {
        return new Meta(mode, uid, gid, Collections.emptySortedMap());
    }

    public Meta withMode(int newMode) {
        return new Meta(newMode, uid, gid, xattrs);
    }

    public Meta withOwner(int newUid, int newGid) {
        return new Meta(mode, newUid, newGid, xattrs);
    }

    public Meta withXattrs(SortedMap<String, String> newXattrs) {
        return new Meta(mode, uid, gid, Collections.unmodifiableSortedMap(new TreeMap<>(newXattrs)));
    }

    public boolean executable() {
        return (mode & 0100) != 0;
    }
}
