package onebit.os.testing;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.SortedMap;
import onebit.os.base.Sha256;
import onebit.os.format.Tar;
import onebit.os.tree.Content;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;

/** Trees as tests compare them. */
public final class Trees {
    private Trees() {}

    /** Only the contents' hashes are kept. */
    public static Tree ofTar(Path tar) throws IOException {
        try (var in = new BufferedInputStream(Files.newInputStream(tar))) {
            return Tar.read(in, data -> new Content(0, Sha256.of(data), InputStream::nullInputStream))
                    .tree();
        }
    }

    /** Names each group of hard links by its first path, since tools differ in which they meet first. */
    public static SortedMap<String, Node> comparable(Tree tree) {
        var firstPaths = new HashMap<String, String>();
        return tree.edit()
                .replaceAll((path, node) -> node instanceof Node.File file
                                && !file.linkGroup().isEmpty()
                        ? new Node.File(
                                file.meta(), file.content(), firstPaths.computeIfAbsent(file.linkGroup(), _ -> path))
                        : node)
                .build()
                .nodes();
    }
}
