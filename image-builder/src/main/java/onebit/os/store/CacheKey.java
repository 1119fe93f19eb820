package onebit.os.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import onebit.os.base.Io;
import onebit.os.base.Sha256;

/** Names a cache entry: its kind, and the hash of all that went into it, the code that makes it included. */
public record CacheKey(String kind, Sha256 hash) {
    /** Each input counts by its {@code toString()}, which must say all that matters about it. */
    public static CacheKey of(String kind, Class<?> maker, Object... inputs) {
        return hashing(kind, OwnCode.hashFor(maker).bytes(), inputs);
    }

    /**
     * For an entry that takes too long to make again whenever this program changes. Raise {@code version} with any change
     * to the code that gives the entry other bytes.
     */
    public static CacheKey versioned(String kind, int version, Object... inputs) {
        return hashing(kind, Io.littleEndian(Integer.BYTES).putInt(version).array(), inputs);
    }

    private static CacheKey hashing(String kind, byte[] code, Object[] inputs) {
        var digest = Sha256.newDigest();
        digest.update(code);
        for (var input : inputs) {
            var bytes = input.toString().getBytes(UTF_8);
            digest.update(Io.littleEndian(Integer.BYTES).putInt(bytes.length).array());
            digest.update(bytes);
        }
        return new CacheKey(kind, Sha256.finish(digest));
    }
}
