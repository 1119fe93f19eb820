package onebit.os.debian;

import onebit.os.base.Text;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;

/**
 * Restores what is lost when a tree is unpacked without fakeroot: owners, unusual modes, extended attributes and
 * devices.
 */
final class Ownership {
    private Ownership() {}

    /** Shell commands that restore this metadata under fakeroot. */
    static String script(Tree tree) {
        var script = new StringBuilder();
        tree.nodes().forEach((path, node) -> {
            var meta = node.meta();
            var word = Text.shellWord(path);
            if (node instanceof Node.Special special) {
                script.append(
                        special.type() == Node.PIPE
                                ? "mkfifo %s\n".formatted(word)
                                : "mknod %s %s %d %d\n"
                                        .formatted(
                                                word,
                                                special.type() == Node.BLOCK_DEVICE ? "b" : "c",
                                                special.major(),
                                                special.minor()));
            }
            boolean owned = meta.uid() != 0 || meta.gid() != 0;
            if (owned) {
                script.append("chown -h +%d:+%d %s\n".formatted(meta.uid(), meta.gid(), word));
            }
            if (!(node instanceof Node.Symlink) && (node instanceof Node.Special || meta.mode() != openMode(node))) {
                // With five digits, chmod also sets and clears a folder's setgid bit.
                script.append("chmod %05o %s\n".formatted(meta.mode(), word));
            }
            meta.xattrs()
                    .forEach((name, hex) -> script.append("\"$tools/usr/bin/setfattr\" -n %s -v %s %s\n"
                            .formatted(Text.shellWord(name), hex.isEmpty() ? "''" : "0x" + hex, word)));
        });
        return script.toString();
    }

    /** The tree in a form that unpacks without fakeroot: no special files, and every entry open to its owner. */
    static Tree without(Tree tree) {
        return tree.filter(path -> !(tree.nodes().get(path) instanceof Node.Special))
                .edit()
                .replaceAll((_, node) -> node.withMeta(Meta.of(openMode(node), 0, 0)))
                .build();
    }

    private static int openMode(Node node) {
        return (node.meta().mode() & 0777) | (node instanceof Node.Folder ? 0700 : 0600);
    }
}
