package onebit.os.store;

import java.util.List;
import onebit.os.base.Sha256;
import onebit.os.base.ValueHash;

/** Names a cache entry: its kind, and the hash of all that went into it, the code that makes it included. */
public record CacheKey(String kind, Sha256 hash) {
    /** The inputs are values that {@link ValueHash} takes. */
    public static CacheKey of(String kind, Class<?> maker, Object... inputs) {
        return new CacheKey(kind, ValueHash.of(List.of(OwnCode.hashFor(maker), List.of(inputs))));
    }

    /**
     * For an entry that takes too long to make again whenever this program changes. Raise {@code version} with any change
     * to the code that gives the entry other bytes.
     */
    public static CacheKey versioned(String kind, int version, Object... inputs) {
        return new CacheKey(kind, ValueHash.of(List.of(version, List.of(inputs))));
    }
}
