package onebit.os.tree;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.SortedMap;
import onebit.os.base.Sha256;

/** A tree's hash. Users' engine.lock files store such hashes, so the text that is hashed must never change. */
final class TreeHash {
    private TreeHash() {}

    static Sha256 of(SortedMap<String, Node> nodes) {
        var digest = Sha256.newDigest();
        nodes.forEach((path, node) -> digest.update((path + '\0' + text(node) + '\0').getBytes(UTF_8)));
        return Sha256.finish(digest);
    }

    private static String text(Node node) {
        var meta = "[meta=" + text(node.meta());
        return switch (node) {
            case Node.Folder _ -> "Folder" + meta + "]";
            case Node.File file ->
                "File" + meta + ", content=" + file.content().sha256().hex() + ", linkGroup=" + file.linkGroup() + "]";
            case Node.Symlink link -> "Symlink" + meta + ", target=" + link.target() + "]";
            case Node.Special(var _, int type, int major, int minor) ->
                "Special" + meta + ", type=" + type + ", major=" + major + ", minor=" + minor + "]";
        };
    }

    private static String text(Meta meta) {
        var xattrs = meta.xattrs().entrySet().stream()
                .map(xattr -> xattr.getKey() + "=" + xattr.getValue())
                .collect(joining(", ", "{", "}"));
        return "Meta[mode=" + meta.mode() + ", uid=" + meta.uid() + ", gid=" + meta.gid() + ", xattrs=" + xattrs + "]";
    }
}
