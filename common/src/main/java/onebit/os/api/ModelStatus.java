package onebit.os.api;

import java.util.List;

/**
 * The models' part of a box's status.
 *
 * @param model the default model, which is "probe" on a box that has none
 */
public record ModelStatus(String model, List<Transfer> downloads, List<String> problems) {
    /** A model that is being downloaded, uploaded or checked. {@code total} is 0 while it is not known. */
    public record Transfer(String name, long done, long total) {}
}
