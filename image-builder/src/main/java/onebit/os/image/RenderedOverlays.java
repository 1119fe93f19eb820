package onebit.os.image;

import java.util.List;
import java.util.stream.Stream;
import onebit.os.debian.Packages;
import onebit.os.tree.Tree;

/**
 * The overlays with their templates filled in, in the order in which they are laid.
 *
 * @param ownMerged the files of the user's overlays, where they land in the root: lib/x is at /usr/lib/x
 */
record RenderedOverlays(List<Tree> builtIn, List<Tree> own, Tree ownMerged) {
    /** The first {@code builtIn} of them come with 1bit-os. */
    static RenderedOverlays of(List<Tree> all, int builtIn) {
        var own = all.subList(builtIn, all.size());
        return new RenderedOverlays(all.subList(0, builtIn), own, merged(own));
    }

    List<Tree> all() {
        return Stream.concat(builtIn.stream(), own.stream()).toList();
    }

    Tree builtInMerged() {
        return merged(builtIn);
    }

    private static Tree merged(List<Tree> overlays) {
        var tree = Packages.merged(List.of()).edit();
        overlays.forEach(tree::overlay);
        return tree.build();
    }
}
