package onebit.os.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import onebit.os.base.Io;
import onebit.os.base.Sha256;

/** Names a cache entry: its kind, and the hash of all that went into it, the code that makes it included. */
public record Key(String kind, Sha256 hash) {
    /** Each input counts by its {@code toString()}, which must say all that matters about it. */
    public static Key of(String kind, Class<?> maker, Object... inputs) {
        var digest = Sha256.newDigest();
        digest.update(OwnCode.hashFor(maker).bytes());
        for (var input : inputs) {
            var bytes = input.toString().getBytes(UTF_8);
            digest.update(Io.littleEndian(Integer.BYTES).putInt(bytes.length).array());
            digest.update(bytes);
        }
        return new Key(kind, Sha256.finish(digest));
    }
}
