package onebit.os.pins;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Predicate;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.errors.GitAPIException;

/** A folder of source as it is now, committed or not, without what git ignores in it. */
public final class WorkingTree {
    private WorkingTree() {}

    public static Tree read(Path folder, Predicate<String> leftOut) throws IOException {
        var ignored = ignoredIn(folder);
        return HostFolder.read(
                folder,
                Content::of,
                path -> TreePath.name(path).equals(".git")
                        || ignored.contains(path.substring(1))
                        || leftOut.test(path));
    }

    private static Set<String> ignoredIn(Path folder) throws IOException {
        if (!Files.exists(folder.resolve(".git"))) {
            return Set.of();
        }
        GitRemote.prepareJGit();
        try (var git = Git.open(folder.toFile())) {
            return git.status().call().getIgnoredNotInIndex();
        } catch (GitAPIException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
