package onebit.os.tree;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.function.Predicate;
import onebit.os.base.BadInput;
import org.apache.commons.io.function.IOFunction;

/** Trees to and from folders of the host. */
public final class HostFolder {
    private HostFolder() {}

    public static Tree read(Path folder) throws IOException {
        return read(folder, Content::of);
    }

    /**
     * Every entry is owned by root. Only the executable bit of a mode is kept: the rest comes from the user's umask,
     * and git does not keep it. Symlinks are kept as they are and never followed.
     */
    public static Tree read(Path folder, IOFunction<Path, Content> contents) throws IOException {
        return read(folder, contents, _ -> false);
    }

    /** Never looks at or into a path that is {@code leftOut}. */
    public static Tree read(Path folder, IOFunction<Path, Content> contents, Predicate<String> leftOut)
            throws IOException {
        var top = folder.toRealPath();
        var tree = Tree.builder();
        Files.walkFileTree(top, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
                if (path.endsWith(".git") || leftOut.test(inTree(path))) {
                    return FileVisitResult.SKIP_SUBTREE;
                }
                tree.folder(inTree(path));
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) throws IOException {
                // In a worktree or a submodule, .git is a file with a path of the host.
                if (path.endsWith(".git") || leftOut.test(inTree(path))) {
                    return FileVisitResult.CONTINUE;
                }
                if (attributes.isSymbolicLink()) {
                    tree.symlink(inTree(path), Files.readSymbolicLink(path).toString());
                } else if (attributes.isRegularFile()) {
                    boolean program = Files.getPosixFilePermissions(path).contains(PosixFilePermission.OWNER_EXECUTE);
                    tree.put(inTree(path), new Node.File(program ? Meta.PROGRAM : Meta.FILE, contents.apply(path)));
                } else {
                    throw new BadInput(
                            path + " is a device, pipe or socket",
                            "remove it; only files, folders and symlinks are copied");
                }
                return FileVisitResult.CONTINUE;
            }

            private String inTree(Path path) {
                var name = top.relativize(path).toString();
                if (name.indexOf('\uFFFD') >= 0) {
                    throw new BadInput("the name of %s is not UTF-8".formatted(path), "rename it");
                }
                return TreePath.of(name);
            }
        });
        return tree.build();
    }

    /** Fills an empty folder with a tree's files, folders and symlinks, owned by the user. */
    public static void write(Tree tree, Path folder) throws IOException {
        for (var entry : tree.nodes().entrySet()) {
            var path = folder.resolve(entry.getKey().substring(1));
            switch (entry.getValue()) {
                case Node.Folder _ -> Files.createDirectories(path);
                case Node.Symlink link -> Files.createSymbolicLink(path, Path.of(link.target()));
                case Node.File file -> {
                    try (var out = Files.newOutputStream(path, StandardOpenOption.CREATE_NEW)) {
                        file.content().copyTo(out);
                    }
                    if (file.meta().executable()) {
                        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
                    }
                }
                case Node.Special _ -> {} // Skipped, since only root could create one and no tool needs one.
            }
        }
    }
}
