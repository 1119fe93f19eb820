package onebit.os.image;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Installer;
import onebit.os.toml.TomlTable;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;
import org.apache.commons.lang3.StringUtils;

/**
 * Has the image's own programs process the overlay files that they would process on a running Debian. The result is
 * cached by those files alone, so a change of any other file stays quick.
 *
 * @param overlays the user's overlays, laid over each other
 */
record OverlayTools(Tree overlays, Tree installed) {
    private static final String TRIGGERS = "/var/lib/dpkg/triggers/File";

    /** Triggers to skip: they only notify a running service, or each boot or the builder does their work. */
    private static final Globs NOT_NEEDED = Globs.of(
            "/usr/lib/{binfmt.d,sysctl.d,sysusers.d,tmpfiles.d,udev/hwdb.d,systemd/system,modules}",
            "/{etc,usr/share}/dbus-1/*");

    Tree applyFor(Installer installer, Installer.Plan plan) throws IOException {
        var files = overlays.files().keySet();
        if (files.isEmpty()) {
            return installed;
        }
        var table =
                TomlTable.parse(Path.of("the overlay tools"), Io.resource(OverlayTools.class, "overlay-tools.toml"));
        var any = TomlTable.Form.ANY;
        var processed = new TreeSet<String>();
        var script = new StringBuilder();
        for (var tool : table.tables("tool")) {
            var matched = matching(files, tool);
            var program = tool.requiredString("program", any);
            if (!matched.isEmpty() && installed.find(program).isEmpty()) {
                warn(matched, "add %s to `packages`".formatted(tool.requiredString("package", any)));
            } else if (!matched.isEmpty() && tool.flag("run", false)) {
                processed.addAll(matched);
                script.append(program).append('\n');
            }
        }
        for (var unused : table.tables("unused")) {
            warn(matching(files, unused), unused.requiredString("instead", any));
        }
        for (var trigger : triggers()) {
            var matched = Stream.concat(Stream.of(trigger), overlays.below(trigger).keySet().stream())
                    .filter(files::contains)
                    .toList();
            if (!matched.isEmpty()) {
                processed.addAll(matched);
                script.append("dpkg-trigger --no-await %s\n".formatted(Text.shellWord(trigger)));
            }
        }
        return processed.isEmpty()
                ? installed
                : installer.process(plan, installed, overlays.filter(processed::contains), script.toString());
    }

    /** The paths in which installed packages have declared an interest. */
    private List<String> triggers() throws IOException {
        return installed
                .require(TRIGGERS)
                .text()
                .lines()
                .map(line -> StringUtils.substringBeforeLast(line, " "))
                .filter(path -> !NOT_NEEDED.matches(path))
                .distinct()
                .toList();
    }

    private static List<String> matching(Set<String> files, TomlTable entry) {
        var paths = new Globs(entry.strings("paths", TomlTable.Form.ANY));
        return files.stream().filter(paths::matches).toList();
    }

    private static void warn(List<String> files, String fix) {
        files.forEach(file -> Progress.step("warning: the overlay's %s has no effect; %s".formatted(file, fix)));
    }
}
