package onebit.os.debian;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Set;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Finds the secrets that packages' scripts have made. Anyone who has the image could read them. */
final class GeneratedSecrets {
    private static final Pattern PRIVATE_KEY = Pattern.compile("(?m)^-----BEGIN [A-Z ]*PRIVATE KEY-----$");
    private static final Pattern SECRET_NAME = Pattern.compile("(?i)(^|[._-])(key|secret|cookie|token)$");
    private static final int MAX_SIZE = 64 * 1024;
    private static final int READABLE_BY_ALL = 0004;

    private GeneratedSecrets() {}

    /** {@code shipped} has the contents that came in a package. */
    static void requireNone(Tree tree, Set<Sha256> shipped) throws IOException {
        var secrets = new ArrayList<String>();
        for (var entry : tree.nodes().entrySet()) {
            if (entry.getValue() instanceof Node.File file
                    && !shipped.contains(file.content().sha256())
                    && isSecret(entry.getKey(), file)) {
                secrets.add(entry.getKey());
            }
        }
        if (!secrets.isEmpty()) {
            throw new BadInput(
                    "a package's script made the private key %s, which every box would share"
                            .formatted(String.join(" and ", secrets)),
                    "add that path to `drop` in the definition, and have a unit make the key at boot");
        }
    }

    private static boolean isSecret(String path, Node.File file) throws IOException {
        long size = file.content().size();
        boolean looksSecret = (file.meta().mode() & READABLE_BY_ALL) == 0
                && SECRET_NAME.matcher(TreePath.name(path)).find();
        return size > 0
                && size < MAX_SIZE
                && (looksSecret || PRIVATE_KEY.matcher(file.content().text()).find());
    }
}
