package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.UUID;
import onebit.os.base.BadInput;
import onebit.os.channel.Versions;
import onebit.os.definition.EngineKind;

/** What an image is called, and its one date. */
public record ImageIdentity(String name, String version, EngineKind engine, Instant date) {
    /** How every id in a fresh image starts. By it, the first boot knows that the disk needs ids of its own. */
    private static final String FACTORY_PREFIX = "1b170000";

    public ImageIdentity {
        // It goes into partition labels and the UKI's name, where "+" and "_" mean something.
        if (!Versions.isValid(version)) {
            throw new BadInput(
                    "'%s' will not do as a version".formatted(version),
                    "give up to 24 letters, digits, dots, hyphens and tildes, such as 2027.01");
        }
    }

    /** Never derived from the root hash: an update replaces a slot's contents, and its ids stay. */
    UUID idOf(String part) {
        var derived = UUID.nameUUIDFromBytes((this + part).getBytes(UTF_8)).toString();
        return UUID.fromString(FACTORY_PREFIX + derived.substring(FACTORY_PREFIX.length()));
    }
}
