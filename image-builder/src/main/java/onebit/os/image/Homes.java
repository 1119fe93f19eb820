package onebit.os.image;

import java.io.IOException;
import onebit.os.debian.Accounts;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;

/** Moves /home to the data partition, where it is writable and outlives updates, and makes the users' homes. */
final class Homes {
    private static final String HOME = "/home";
    private static final String ON_DATA = "/var/home";

    /** sshd's settings name this folder. */
    private static final String IMAGE_KEYS = "/usr/share/1bit-os/authorized_keys/";

    private Homes() {}

    static Tree applyTo(Tree root) throws IOException {
        var users = Accounts.users(root).asUsers().stream()
                .filter(user -> user.home().startsWith(HOME + "/"))
                .toList();
        if (users.isEmpty()) {
            return root;
        }
        var result = root.edit().remove(HOME).overlay(root.moved(HOME, ON_DATA)).symlink(HOME, "var/home");
        for (var user : users) {
            var home = root.moved("/etc/skel", user.home())
                    .edit()
                    .overlay(root.moved(user.home(), user.home()))
                    .build();
            // Keep an owner that a script or [files] has set.
            if (result.get(user.home()).filter(node -> !isRoots(node)).isEmpty()) {
                result.put(user.home(), new Node.Folder(Meta.of(0700, user.uid(), user.gid())));
            }
            home.below(user.home())
                    .forEach((path, node) -> result.put(
                            path, isRoots(node) ? node.withMeta(node.meta().withOwner(user.uid(), user.gid())) : node));
            // Keep SSH keys outside the home, which is filled only once, so a later release can add or revoke one.
            var keys = user.home() + "/.ssh/authorized_keys";
            home.find(keys).ifPresent(content -> result.remove(keys).file(IMAGE_KEYS + user.name(), content));
        }
        return result.build();
    }

    private static boolean isRoots(Node node) {
        return node.meta().uid() == 0 && node.meta().gid() == 0;
    }
}
