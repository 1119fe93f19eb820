package onebit.os.image;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Node;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;

/**
 * Has the locked systemctl enable the units of the user's overlays, and then apply their preset files.
 *
 * @param overlays the user's overlays, laid over each other
 */
record UnitLinks(Tree overlays, Store store, Packages packages) {
    private static final Pattern INSTALL = Pattern.compile("(?m)^\\W*\\[Install]");
    private static final Pattern DEFAULT_INSTANCE = Pattern.compile("(?m)^\\s*DefaultInstance\\s*=\\s*\\S");
    private static final Pattern PRESET_LINE = Pattern.compile("(?:en|dis)able\\s+([^\\s*?\\[]+)(\\s.*)?");
    private static final Globs PRESETS = Globs.of("/{etc,usr/lib}/systemd/system-preset/*.preset");
    private static final Globs READ_BY_SYSTEMCTL = Globs.of("/{etc,usr/lib}/systemd/{system,system-preset}/**");

    Tree applyTo(Tree root) throws IOException {
        var enabled = unitsToEnable(root);
        var preset = unitsInPresets();
        if (enabled.isEmpty() && preset.isEmpty()) {
            return root;
        }
        var before = root.filter(READ_BY_SYSTEMCTL::matches);
        var after =
                PackedTree.read(store.folder(CacheKey.of("units", UnitLinks.class, before, enabled, preset), target -> {
                    var folder = store.scratchFolder();
                    HostFolder.write(before, folder);
                    systemctl(folder, "enable", enabled);
                    systemctl(folder, "preset", preset);
                    PackedTree.write(linksIn(HostFolder.read(folder)), target);
                }));
        var result = root.edit();
        linksIn(before).nodes().forEach((path, node) -> {
            if (node instanceof Node.Symlink && !after.nodes().containsKey(path)) {
                result.remove(path);
            }
        });
        return result.overlay(after).build();
    }

    private List<String> unitsToEnable(Tree root) throws IOException {
        var units = new TreeSet<String>();
        for (var file : overlays.files().entrySet()) {
            var unit = Units.nameIn(file.getKey()).orElse("");
            if (!unit.isEmpty() && !Units.isMasked(root, unit)) {
                var text = file.getValue().text();
                // A template with no default instance is enabled by a preset or a symlink, which names one.
                if (INSTALL.matcher(text).find()
                        && (!unit.contains("@.")
                                || DEFAULT_INSTANCE.matcher(text).find())) {
                    units.add(unit);
                }
            }
        }
        return List.copyOf(units);
    }

    private List<String> unitsInPresets() throws IOException {
        var units = new ArrayList<String>();
        for (var file : overlays.filter(PRESETS::matches).files().entrySet()) {
            for (var line : file.getValue().text().lines().map(String::strip).toList()) {
                var preset = PRESET_LINE.matcher(line);
                if (preset.matches()) {
                    units.add(preset.group(1));
                } else if (!line.matches("|[#;].*|ignore\\s.*")) {
                    // systemd ignores a line that it cannot parse, and a wildcard would match the box's own units.
                    Progress.step(
                            "warning: '%s' in the overlay's %s has no effect; write enable or disable and one unit's full name%s"
                                    .formatted(
                                            line,
                                            file.getKey(),
                                            line.startsWith("\uFEFF") ? ", with no byte order mark" : ""));
                }
            }
        }
        return units;
    }

    private void systemctl(Path folder, String verb, List<String> units) throws IOException {
        if (units.isEmpty()) {
            return;
        }
        var result = packages.toolbox(Tools.UNITS)
                .sandbox()
                .writable(folder, "/image")
                .attempt(Stream.concat(Stream.of("systemctl", "--root=/image", "--quiet", verb, "--"), units.stream())
                        .toList());
        if (result.status() != 0) {
            throw new BadInput(
                    "`systemctl %s` fails for the overlays' units:%s"
                            .formatted(verb, Text.tail(result.output().replace("/image/", "/"), 20)),
                    "correct the [Install] section or the preset, or add the package that has the unit");
        }
    }

    private static Tree linksIn(Tree tree) {
        return tree.filter(path -> path.startsWith(Units.LOCAL) && tree.nodes().get(path) instanceof Node.Symlink);
    }
}
