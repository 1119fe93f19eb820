package onebit.os.pins;

import java.util.Optional;

/**
 * One pinned git repository.
 *
 * @param url an address, or an absolute path
 * @param commit empty only for the private kernels, which then are at the commit that the engine names
 * @param follows whether it takes the commit that the engine names when the engine's pin moves
 */
public record SourcePin(PinName name, String url, String branch, Optional<String> commit, boolean follows) {
    /** The address if it means something on another machine, and else nothing. */
    public String publicUrl() {
        return name != PinName.GPU_KERNELS && url.startsWith("https://") ? url : "";
    }
}
