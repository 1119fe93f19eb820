package onebit.os.image;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.base.TextFile;
import onebit.os.toml.TomlTable;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** Decides what starts at boot: systemd/units.toml, and the built-in units. {@link UnitLinks} does the user's units. */
record Units(String settings) {
    static final String LOCAL = "/etc/systemd/system";
    static final String VENDOR = "/usr/lib/systemd/system";

    private static final Pattern UNIT_OR_DROP_IN = Pattern.compile(
            "(?:/etc|/usr/lib|/lib)/systemd/system/([^/]+\\.(?:service|socket|timer|path|mount|automount|target|slice|swap))(\\.d/[^/]+\\.conf)?");

    /** The only [Install] keys that built-in units use. Reading them here spares a stock build unpacking systemctl. */
    private static final Pattern INSTALL_LINE = Pattern.compile("(?m)^(WantedBy|RequiredBy)=(.*)$");

    static Units builtIn() {
        return new Units(TextFile.read(Places.home().resolve("systemd/units.toml")));
    }

    /** The unit that a file defines or changes. */
    static Optional<String> nameIn(String path) {
        var unit = UNIT_OR_DROP_IN.matcher(path);
        return unit.matches() ? Optional.of(unit.group(1)) : Optional.empty();
    }

    static boolean isMasked(Tree root, String unit) {
        return root.resolve(LOCAL + "/" + unit).equals("/dev/null");
    }

    static boolean isEnabled(Tree root, String unit) {
        return !isMasked(root, unit) && linksTo(root, List.of(unit)).findAny().isPresent();
    }

    /**
     * Enables, disables and masks units. It runs before the overlays are laid, so that their links take precedence.
     *
     * @param named the packages that the definition asks for
     */
    Tree adjust(Tree installed, Tree builtIn, Tree own, List<String> named) throws IOException {
        var table = TomlTable.parse(Path.of("systemd/units.toml"), settings);
        var any = TomlTable.Form.ANY;
        var root = installed.edit();
        Predicate<String> unneeded = unit -> !has(
                        own, table.table("unless-overlaid").strings(unit, any))
                && !has(installed, table.table("unless-installed").strings(unit, any))
                && table.table("unless-named").strings(unit, any).stream().noneMatch(named::contains);
        linksTo(
                        installed,
                        table.strings("disable", any).stream().filter(unneeded).toList())
                .forEach(root::remove);
        table.strings("mask", any).stream()
                .filter(unneeded)
                .forEach(unit -> root.symlink(LOCAL + "/" + unit, "/dev/null"));
        table.strings("mask-generators", any)
                .forEach(name -> root.symlink("/etc/systemd/system-generators/" + name, "/dev/null"));
        for (var unit : table.strings("enable", any)) {
            enable(VENDOR + "/" + unit, installed.require(VENDOR + "/" + unit), root);
        }
        for (var unit : table.strings("enable-if-needed", any)) {
            if (!unneeded.test(unit)) {
                enable(VENDOR + "/" + unit, installed.require(VENDOR + "/" + unit), root);
            }
        }
        for (var file : builtIn.files().entrySet()) {
            if (nameIn(file.getKey()).isPresent()) {
                enable(file.getKey(), file.getValue(), root);
            }
        }
        return root.build();
    }

    private static boolean has(Tree tree, List<String> patterns) {
        // Only the folder before a pattern's first wildcard is searched, since each build does this.
        return patterns.stream()
                .anyMatch(pattern -> tree.below(TreePath.parent(pattern.replaceFirst("[*{].*", "x"))).keySet().stream()
                        .anyMatch(Globs.of(pattern)::matches));
    }

    private static Stream<String> linksTo(Tree tree, List<String> units) {
        return Stream.of(LOCAL, VENDOR)
                .flatMap(folder -> tree.below(folder).keySet().stream())
                .filter(path -> TreePath.parent(path).endsWith(".wants") && units.contains(TreePath.name(path)));
    }

    private static void enable(String path, Content unit, Tree.Builder root) throws IOException {
        INSTALL_LINE.matcher(unit.text()).results().forEach(line -> {
            var ending = line.group(1).equals("WantedBy") ? ".wants/" : ".requires/";
            for (var target : StringUtils.split(line.group(2))) {
                root.symlink(TreePath.of(LOCAL + "/" + target + ending + TreePath.name(path)), path);
            }
        });
    }
}
