package onebit.os.image;

import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** Refuses services that would take over the box's network ports or switch its firewall off. */
final class ServiceConflicts {
    private static final List<String> NETWORK_MANAGERS =
            List.of("NetworkManager.service", "connman.service", "dhcpcd.service");
    private static final Pattern FLUSH = Pattern.compile("(?m)^[^#\n]*\\bflush\\s+ruleset\\b");

    private ServiceConflicts() {}

    static void requireNone(Tree root) throws IOException {
        for (var unit : NETWORK_MANAGERS) {
            if (Units.isEnabled(root, unit)) {
                throw new BadInput(
                        "%s would manage the same ports as systemd-networkd, which the box's settings and firewall need"
                                .formatted(unit),
                        "take its package out, or put the line \"disable %s\" in an overlay's etc/systemd/system-preset/10-site.preset"
                                .formatted(unit));
            }
        }
        if (Units.isEnabled(root, "nftables.service")
                && FLUSH.matcher(root.find("/etc/nftables.conf")
                                .orElse(Content.of(""))
                                .text())
                        .find()) {
            throw new BadInput(
                    "\"flush ruleset\" in /etc/nftables.conf would delete the box's firewall",
                    "write \"destroy table inet NAME\" for each of your own tables in its place");
        }
    }
}
