package onebit.os.debian;

import java.util.List;
import java.util.regex.Pattern;
import onebit.os.tree.Globs;

/**
 * The paths that are removed from packages before dpkg installs them.
 *
 * @param drop paths that stay out of the image, unless they also match {@code keep}
 * @param choosable names of packages whose firmware is chosen by the image's list, as all Linux modules are
 */
public record ExcludedPaths(Globs drop, Globs keep, List<String> choosable) {
    public static final ExcludedPaths NOTHING = new ExcludedPaths(Globs.of(), Globs.of(), List.of());

    private static final Pattern MODULES = Pattern.compile("(/usr)?/lib/modules/[^/]+/.+");
    private static final Pattern FIRMWARE = Pattern.compile("(/usr)?/lib/firmware/.+");

    boolean drops(String path) {
        return drop.matches(path) && !keep.matches(path);
    }

    boolean withholds(String packageName, String path) {
        return drops(path)
                || (MODULES.matcher(path).matches()
                        && (path.contains("/kernel/") || path.contains(".ko") || path.endsWith("/vmlinuz")))
                || (choosable.contains(packageName) && FIRMWARE.matcher(path).matches());
    }
}
