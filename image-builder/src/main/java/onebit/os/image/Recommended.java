package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import onebit.os.base.Progress;
import onebit.os.base.Workers;
import onebit.os.debian.Packages;
import onebit.os.definition.Definition;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.toml.Located;
import org.apache.commons.io.IOUtils;

/** On Debian, apt also installs what a package recommends, and some packages do not work without that. */
final class Recommended {
    private Recommended() {}

    /** Only for the packages that the definition names. */
    static void warnOfMissing(Definition definition, List<LockedPackage> image, Packages packages, Store store)
            throws IOException {
        var named = Located.values(definition.image().packages());
        if (!named.isEmpty()) {
            // Cache the warnings, since reading each control file would slow a build that changes only an overlay.
            var warnings = store.blob(
                    CacheKey.of("scans", Recommended.class, named, Packages.hashes(image)),
                    out -> IOUtils.writeLines(warnings(named, image, packages), "\n", out, UTF_8));
            new String(warnings.bytes(), UTF_8).lines().forEach(Progress::step);
        }
    }

    private static List<String> warnings(List<String> named, List<LockedPackage> image, Packages packages)
            throws IOException {
        var warnings = new ArrayList<String>();
        var controls = Workers.perCore().map(image, packages::control);
        var present = new HashSet<String>();
        for (var control : controls) {
            present.add(control.get("Package"));
            control.relations("Provides").forEach(present::addAll);
        }
        for (int index = 0; index < image.size(); index++) {
            var locked = image.get(index);
            var missing = controls.get(index).relations("Recommends").stream()
                    .filter(choices -> choices.stream().noneMatch(present::contains))
                    .map(List::getFirst)
                    .toList();
            if (!missing.isEmpty() && (named.contains(locked.name()) || named.contains(locked.path()))) {
                warnings.add("warning: %s recommends %s; add to `packages` any that it needs for your use"
                        .formatted(locked.name(), String.join(", ", missing)));
            }
        }
        return warnings;
    }
}
