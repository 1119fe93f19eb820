package onebit.os.image;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import onebit.os.base.Json;
import onebit.os.channel.Manifest;
import onebit.os.channel.UpdateAddress;
import onebit.os.debian.Accounts;
import onebit.os.definition.Definition;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.report.SourcePackage;
import onebit.os.profile.BoxProfile;
import onebit.os.toml.Located;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** Puts the root's tree together from the installed packages and all that goes over them. */
final class Root {
    static final String OS_RELEASE = "/usr/lib/os-release";

    private static final String DPKG = "/var/lib/dpkg";

    private Root() {}

    /** {@code added} has the Java runtime, and the settings of dkms packages. */
    static Tree assemble(
            Inputs inputs, Tree installed, LinuxKernel kernel, Tree added, RenderedOverlays overlays, Content probe)
            throws IOException {
        var root = inputs.units()
                .adjust(
                        installed,
                        overlays.builtInMerged(),
                        overlays.ownMerged(),
                        Located.values(inputs.definition().image().packages()))
                .edit()
                .overlay(kernel.rootFiles())
                .overlay(added)
                .overlay(inputs.engine().rootFiles())
                .file(ProbeModel.PATH, probe)
                .file(OS_RELEASE, osRelease(installed.require(OS_RELEASE).text(), inputs.identity()))
                // systemd never lets the clock start before this file's date.
                .file("/usr/lib/clock-epoch", "")
                .folder("/efi")
                .folder("/usr/share/factory/var")
                .remove(DPKG)
                // The list of packages must change with each update, so it cannot be on the data partition.
                .symlink(DPKG, "../.." + SourcePackage.DPKG);
        installed
                .below(DPKG)
                .forEach((path, node) -> root.put(SourcePackage.DPKG + path.substring(DPKG.length()), node));

        overlays.all().forEach(root::overlay);
        root.file(BoxProfile.PATH, Json.pretty(inputs.boxProfile()));
        inputs.definition()
                .update()
                .flatMap(UpdateAddress::login)
                .ifPresent(login ->
                        root.put(UpdateAddress.LOGIN_PATH, new Node.File(Meta.FILE.withMode(0600), Content.of(login))));
        root.file(Manifest.PATH, Json.pretty(inputs.manifest(kernel)));
        for (var rule : inputs.definition().files()) {
            apply(rule, root, installed);
        }
        return Homes.applyTo(root.build());
    }

    private static String osRelease(String debian, ImageIdentity identity) {
        return debian.lines().filter(line -> !line.startsWith("PRETTY_NAME=")).collect(joining("\n", "", "\n"))
                + """
                PRETTY_NAME="1bit OS %2$s (%1$s, %3$s)"
                IMAGE_ID="%1$s"
                IMAGE_VERSION="%2$s"
                """.formatted(identity.name(), identity.version(), identity.engine());
    }

    private static void apply(Definition.FileRule rule, Tree.Builder root, Tree installed) throws IOException {
        var path = TreePath.of(rule.path().value());
        var node = root.get(path)
                .orElseThrow(() -> rule.path().bad(path + " is not in the image", "give the path as it is on the box"));
        var meta = node.meta().withMode(rule.mode().orElse(node.meta().mode()));
        if (rule.owner().isPresent()) {
            var owner = rule.owner().orElseThrow();
            meta = meta.withOwner(
                    id(StringUtils.substringBefore(owner, ':'), Accounts.users(installed), rule),
                    id(StringUtils.substringAfter(owner, ':'), Accounts.groups(installed), rule));
        }
        root.put(path, node.withMeta(meta));
    }

    private static int id(String name, Accounts accounts, Definition.FileRule rule) {
        var id = name.matches("\\d{1,9}")
                ? Integer.valueOf(name)
                : accounts.ids().get(name);
        if (id == null) {
            throw rule.path()
                    .bad(
                            "the image has no user or group " + name,
                            "make it with a file in an overlay's usr/lib/sysusers.d");
        }
        return id;
    }
}
