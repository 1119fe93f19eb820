package onebit.os.image;

import java.util.HashSet;
import java.util.List;
import onebit.os.toml.Located;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;

/** Picks firmware files by a list. */
final class Firmware {
    static final String FOLDER = "/usr/lib/firmware";

    private Firmware() {}

    static Tree choose(Tree shipped, List<Located> wanted) {
        var chosen = new HashSet<String>();
        for (var entry : wanted) {
            var pattern = Globs.of(FOLDER + "/" + entry.value());
            var matches = shipped.below(FOLDER).keySet().stream()
                    .filter(path -> pattern.matches(path) && shipped.find(path).isPresent())
                    .toList();
            if (matches.isEmpty()) {
                throw entry.bad(
                        "no package in the image has the firmware " + entry.value(),
                        "add the package that has it, or leave it out; \"-%s\" in `firmware` takes it out of the base set"
                                .formatted(entry.value()));
            }
            // Many are symlinks to another chip's file.
            matches.forEach(path -> chosen.addAll(shipped.stepsTo(path)));
        }
        return shipped.filter(chosen::contains);
    }
}
