package onebit.os.pins;

import java.util.Optional;

/**
 * One pinned git repository.
 *
 * @param url an address, or an absolute path
 * @param commit empty until it is recorded, and for private kernels that are at the commit which the engine names
 * @param follows whether it takes the commit that the engine names when the engine's pin moves
 */
public record SourcePin(PinName name, String url, Track track, Optional<String> commit, boolean follows) {
    public Optional<String> tag() {
        return track instanceof Track.Tag(var tag) ? Optional.of(tag) : Optional.empty();
    }

    /** Whether its commit is still to be recorded, from its tag or from the engine's gitlink. */
    public boolean awaitsCommit() {
        return commit.isEmpty() && (tag().isPresent() || name != PinName.GPU_KERNELS);
    }

    /** The same pin at another commit. A pin that tracks tags also moves to {@code newTag}. */
    public SourcePin at(String newCommit, Optional<String> newTag) {
        return new SourcePin(
                name, url, newTag.<Track>map(Track.Tag::new).orElse(track), Optional.of(newCommit), follows);
    }

    /** The URL if it is https and not that of the private kernels, or else an empty string. */
    public String publicUrl() {
        return name != PinName.GPU_KERNELS && url.startsWith("https://") ? url : "";
    }
}
