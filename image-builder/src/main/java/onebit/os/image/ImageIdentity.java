package onebit.os.image;

import java.time.Instant;
import java.util.List;
import java.util.UUID;
import onebit.os.base.BadInput;
import onebit.os.base.ValueHash;
import onebit.os.channel.Versions;
import onebit.os.definition.EngineKind;

/** An image's name, version and engine, and the single date that all its timestamps use. */
public record ImageIdentity(String name, String version, EngineKind engine, Instant date) {
    /** The prefix of every id in a fresh image. It tells the first boot that the disk still needs unique ids. */
    private static final String FACTORY_PREFIX = "1b170000";

    public ImageIdentity {
        // The version goes into partition labels and the UKI's name, where "+" and "_" have special meanings.
        if (!Versions.isValid(version)) {
            throw new BadInput(
                    "'%s' is not a valid version".formatted(version),
                    "give up to 24 letters, digits, dots, hyphens and tildes, such as 2027.01");
        }
    }

    /** Never derived from the root hash: an update replaces a slot's contents, and its ids stay. */
    UUID idOf(String part) {
        var derived = UUID.nameUUIDFromBytes(ValueHash.of(List.of(this, part)).bytes())
                .toString();
        return UUID.fromString(FACTORY_PREFIX + derived.substring(FACTORY_PREFIX.length()));
    }
}
