package onebit.os.image;

import java.io.IOException;
import java.nio.file.Path;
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

/** Decides what starts at boot: systemd/units.toml, and the [Install] section of each unit in an overlay. */
record Units(String settings) {
    private static final String LOCAL = "/etc/systemd/system";
    private static final String VENDOR = "/usr/lib/systemd/system";
    private static final Pattern UNIT_FILE = Pattern.compile("(/etc|/usr/lib|/lib)/systemd/system/[^/@]+\\.[a-z]+");
    private static final Pattern INSTALL_LINE = Pattern.compile("(?m)^[ \t]*(WantedBy|RequiredBy)[ \t]*=(.*)$");

    static Units builtIn() {
        return new Units(TextFile.read(Places.home().resolve("systemd/units.toml")));
    }

    /** Before the overlays are laid, so that their own links have the last word. */
    Tree adjust(Tree installed, Tree overlays) throws IOException {
        var table = TomlTable.parse(Path.of("systemd/units.toml"), settings);
        var any = TomlTable.Form.ANY;
        var root = installed.edit();
        var disabled = table.strings("disable", any);
        Stream.of(LOCAL, VENDOR)
                .flatMap(folder -> installed.below(folder).keySet().stream())
                .filter(path -> TreePath.parent(path).endsWith(".wants") && disabled.contains(TreePath.name(path)))
                .forEach(root::remove);
        for (var unit : table.strings("mask", any)) {
            var exceptions = new Globs(table.table("unless-overlaid").strings(unit, any));
            if (overlays.nodes().keySet().stream().noneMatch(exceptions::matches)) {
                root.symlink(LOCAL + "/" + unit, "/dev/null");
            }
        }
        table.strings("mask-generators", any)
                .forEach(name -> root.symlink("/etc/systemd/system-generators/" + name, "/dev/null"));
        for (var unit : table.strings("enable", any)) {
            enable(VENDOR + "/" + unit, installed.require(VENDOR + "/" + unit), root);
        }
        for (var file : overlays.files().entrySet()) {
            if (UNIT_FILE.matcher(file.getKey()).matches()) {
                enable(file.getKey(), file.getValue(), root);
            }
        }
        return root.build();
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
