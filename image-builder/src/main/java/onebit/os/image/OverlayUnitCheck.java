package onebit.os.image;

import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.debian.Accounts;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.jspecify.annotations.Nullable;

/** Finds the units in the user's overlays that systemd could not start in the finished root. */
record OverlayUnitCheck(List<OverlayFile> files) {
    private static final Pattern ACCOUNT =
            Pattern.compile("(?m)^[ \t]*(User|Group)[ \t]*=[ \t]*([A-Za-z_][\\w.-]*)\\s*$");
    private static final Pattern DYNAMIC_USER = Pattern.compile("(?im)^[ \t]*DynamicUser[ \t]*=[ \t]*(1|yes|true|on)");
    private static final Globs READ_BY_SYSTEMD =
            Globs.of("/{etc,usr/lib}/systemd/{system,system.control}/**", "/etc/{passwd,group}", "/usr/lib/os-release");

    /** systemd notices an unknown user or group only when it starts the unit, and with Restart= it retries forever. */
    void requireKnownUsers(Tree root) throws IOException {
        for (var file : files) {
            var unit = Units.nameIn(file.path());
            if (unit.isEmpty() || hasDynamicUser(root, unit.orElseThrow())) {
                continue;
            }
            for (var line : ACCOUNT.matcher(file.content().text()).results().toList()) {
                var accounts = line.group(1).equals("User") ? Accounts.users(root) : Accounts.groups(root);
                if (!accounts.ids().containsKey(line.group(2))) {
                    throw new BadInput(
                            "%s has %s, which the image does not have"
                                    .formatted(file.onHost(), line.group().strip()),
                            "make it with a file in an overlay's usr/lib/sysusers.d, or set DynamicUser=yes");
                }
            }
        }
    }

    private static boolean hasDynamicUser(Tree root, String unit) throws IOException {
        var names = List.of(unit, unit.replaceFirst("@.*\\.", "@."));
        for (var folder : List.of(Units.LOCAL, Units.VENDOR)) {
            for (var entry : root.below(folder).entrySet()) {
                if (entry.getValue() instanceof Node.File file
                        && Units.nameIn(entry.getKey()).filter(names::contains).isPresent()
                        && DYNAMIC_USER.matcher(file.content().text()).find()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Has the locked systemd-analyze read each unit that an overlay adds or changes. */
    void requireValidUnits(Tree root, Store store, Packages packages) throws IOException {
        var units = files.stream()
                .flatMap(file -> Units.nameIn(file.path()).stream())
                .map(unit -> unit.replace("@.", "@instance."))
                .distinct()
                .toList();
        if (units.isEmpty()) {
            return;
        }
        // systemd-analyze only checks that a program exists, so empty files stand in for programs.
        var skeleton = root.filter(path -> READ_BY_SYSTEMD.matches(path)
                        || isProgramOrLink(root.nodes().get(path)))
                .edit()
                .replaceAll((path, node) -> node instanceof Node.File && !READ_BY_SYSTEMD.matches(path)
                        ? new Node.File(node.meta(), Content.of(""))
                        : node)
                .build();
        store.blob(
                CacheKey.of("units", OverlayUnitCheck.class, skeleton, units),
                _ -> verify(units, skeleton, store, packages));
    }

    private static void verify(List<String> units, Tree skeleton, Store store, Packages packages) throws IOException {
        var folder = store.scratchFolder();
        HostFolder.write(skeleton, folder);
        var command = Stream.concat(
                Stream.of("systemd-analyze", "verify", "--root=/image", "--man=no", "--recursive-errors=no", "--"),
                units.stream());
        var result = packages.toolbox(Tools.UNITS)
                .sandbox()
                .readOnly(folder, "/image")
                .writable(store.scratchFolder(), "/run")
                .attempt(command.toList());
        if (result.status() != 0) {
            throw new BadInput(
                    "systemd rejects a unit in the overlays:"
                            + Text.tail(result.output().replace("/image/", "/"), 20),
                    "correct the unit, or add the package or file that it needs");
        }
    }

    private static boolean isProgramOrLink(@Nullable Node node) {
        return node instanceof Node.Symlink
                || (node instanceof Node.File && (node.meta().mode() & 0111) != 0);
    }
}
