package onebit.os.base;

/** A value that chooses which of its parts a {@link ValueHash} covers. */
public interface Hashable {
    Object hashedParts();
}
