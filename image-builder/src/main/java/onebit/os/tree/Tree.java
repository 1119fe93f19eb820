package onebit.os.tree;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Hashable;
import onebit.os.base.Sha256;
import org.jspecify.annotations.Nullable;

/** An immutable file tree. Every entry's folder is in it, and sorts before it. */
public final class Tree implements Hashable {
    public static final Tree EMPTY = new Tree(new TreeMap<>(Map.of(TreePath.ROOT, new Node.Folder(Meta.FOLDER))));

    private static final int MAX_SYMLINKS = 40;

    private final NavigableMap<String, Node> nodes;

    private Tree(NavigableMap<String, Node> nodes) {
        this.nodes = Collections.unmodifiableNavigableMap(nodes);
    }

    public static Builder builder() {
        return EMPTY.edit();
    }

    public Builder edit() {
        return new Builder(new TreeMap<>(nodes));
    }

    public NavigableMap<String, Node> nodes() {
        return nodes;
    }

    /** Everything inside a folder, at any depth. */
    public NavigableMap<String, Node> below(String folder) {
        return below(nodes, folder);
    }

    /** The regular files, by path. */
    public SortedMap<String, Content> files() {
        var files = new TreeMap<String, Content>();
        nodes.forEach((path, node) -> {
            if (node instanceof Node.File file) {
                files.put(path, file.content());
            }
        });
        return files;
    }

    /** The entries whose paths match {@code wanted}, and their parent folders. */
    public Tree filter(Predicate<String> wanted) {
        var kept = new TreeMap<String, Node>();
        var needed = new HashSet<>(Set.of(TreePath.ROOT));
        nodes.descendingMap().forEach((path, node) -> {
            if (needed.contains(path) || wanted.test(path)) {
                kept.put(path, node);
                needed.add(TreePath.parent(path));
            }
        });
        return new Tree(kept);
    }

    /** A new tree that has only the contents of the folder {@code from}, placed under {@code to}. */
    public Tree moved(String from, String to) {
        var tree = builder().folder(to);
        below(from).forEach((path, node) -> tree.put(TreePath.of(to + "/" + path.substring(from.length())), node));
        return tree.build();
    }

    /** Where a path leads when its symlinks are followed inside this tree. Nothing need be there. */
    public String resolve(String path) {
        return resolve(nodes, path);
    }

    /** The symlinks on the way to a path, and then where it leads. */
    public List<String> stepsTo(String path) {
        var steps = new ArrayList<String>();
        var end = resolve(nodes, path, steps::add);
        steps.add(end);
        return steps;
    }

    /** The regular file that a path leads to. */
    public Optional<Content> find(String path) {
        return nodes.get(resolve(path)) instanceof Node.File file ? Optional.of(file.content()) : Optional.empty();
    }

    /** A file that the locked packages are expected to hold. */
    public Content require(String path) {
        return find(path)
                .orElseThrow(() -> new Failed(
                        path + " is in none of the packages that should hold it",
                        "check the definition's packages and overlays; if Debian has moved the file, update 1bit-os"));
    }

    public Sha256 hash() {
        return TreeHash.of(nodes);
    }

    @Override
    public Object hashedParts() {
        return hash();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Tree tree && nodes.equals(tree.nodes);
    }

    @Override
    public int hashCode() {
        return nodes.hashCode();
    }

    @Override
    public String toString() {
        return hash().hex();
    }

    private static NavigableMap<String, Node> below(NavigableMap<String, Node> nodes, String folder) {
        // '0' is the character after '/'.
        return folder.equals(TreePath.ROOT)
                ? nodes.tailMap(folder, false)
                : nodes.subMap(folder + "/", true, folder + "0", false);
    }

    private static String resolve(Map<String, Node> nodes, String path) {
        return resolve(nodes, path, _ -> {});
    }

    private static String resolve(Map<String, Node> nodes, String path, Consumer<String> followed) {
        var resolved = TreePath.ROOT;
        var rest = new ArrayDeque<>(TreePath.names(path));
        for (int links = 0; !rest.isEmpty(); ) {
            var name = rest.removeFirst();
            var next = name.equals("..") ? TreePath.parent(resolved) : TreePath.join(resolved, name);
            if (nodes.get(next) instanceof Node.Symlink link) {
                if (++links > MAX_SYMLINKS) {
                    throw new BadInput("the symlinks in %s form a loop".formatted(path), "remove or correct " + next);
                }
                followed.accept(next);
                TreePath.names(link.target()).reversed().forEach(rest::addFirst);
                resolved = link.target().startsWith("/") ? TreePath.ROOT : resolved;
            } else {
                resolved = next;
            }
        }
        return resolved;
    }

    /** Edits a copy. As in a real file system, a path's folders may be symlinks: /lib/x lands in /usr/lib. */
    public static final class Builder {
        private final NavigableMap<String, Node> nodes;

        private Builder(NavigableMap<String, Node> nodes) {
            this.nodes = nodes;
        }

        public Optional<Node> get(String path) {
            return Optional.ofNullable(nodes.get(place(path)));
        }

        /** Adds or replaces an entry, making its folders. A folder that replaces a folder keeps its contents. */
        public Builder put(String path, Node node) {
            var place = place(path);
            makeFolder(TreePath.parent(place));
            if (nodes.put(place, node) instanceof Node.Folder && !(node instanceof Node.Folder)) {
                below(nodes, place).clear();
            }
            return this;
        }

        public Builder file(String path, Content content) {
            return put(path, new Node.File(Meta.FILE, content));
        }

        public Builder file(String path, String text) {
            return file(path, Content.of(text));
        }

        public Builder program(String path, Content content) {
            return put(path, new Node.File(Meta.PROGRAM, content));
        }

        public Builder symlink(String path, String target) {
            return put(path, new Node.Symlink(Meta.LINK, target));
        }

        /** Makes sure that a folder is there. One that is, or that a symlink leads to, stays as it is. */
        public Builder folder(String path) {
            makeFolder(resolve(nodes, path));
            return this;
        }

        /** Lays another tree over this one. Folders that are here already keep their owner and mode. */
        public Builder overlay(Tree other) {
            other.nodes.forEach((path, node) -> {
                if (node instanceof Node.Folder) {
                    if (!(nodes.get(resolve(nodes, path)) instanceof Node.Folder)) {
                        requireNoFile(resolve(nodes, path));
                        put(resolve(nodes, path), node);
                    }
                } else if (get(path).orElse(node) instanceof Node.Folder) {
                    throw new BadInput(
                            "a file or symlink would replace the whole folder " + path,
                            "rename it, or make it a folder");
                } else {
                    put(path, node);
                }
            });
            return this;
        }

        public Builder remove(String path) {
            var place = place(path);
            below(nodes, place).clear();
            nodes.remove(place);
            return this;
        }

        public Builder replaceAll(BiFunction<String, Node, Node> change) {
            nodes.replaceAll(change);
            return this;
        }

        public Tree build() {
            return new Tree(new TreeMap<>(nodes));
        }

        private String place(String path) {
            var parent = TreePath.parent(path);
            // Nothing is ever stored under a symlink, so a parent that is a folder is resolved already.
            return nodes.get(parent) instanceof Node.Folder
                    ? path
                    : TreePath.join(resolve(nodes, parent), TreePath.name(path));
        }

        private void makeFolder(String path) {
            for (var at = path; !(nodes.get(at) instanceof Node.Folder); at = TreePath.parent(at)) {
                requireNoFile(at);
                nodes.put(at, new Node.Folder(Meta.FOLDER));
            }
        }

        private void requireNoFile(String path) {
            if (nodes.containsKey(path)) {
                throw new BadInput(path + " is a file, and something needs it to be a folder", "rename one of the two");
            }
        }
    }
}
