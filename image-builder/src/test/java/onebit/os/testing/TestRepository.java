package onebit.os.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.pins.GitRemote;
import onebit.os.pins.PinName;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.ResetCommand;
import org.eclipse.jgit.api.errors.GitAPIException;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.dircache.DirCacheEditor;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;

/** A git repository with a working tree, on the branch "main". */
public final class TestRepository {
    public final Path folder;
    private final Map<String, String> gitlinks = new TreeMap<>();

    public interface Work<T> {
        T on(Git git) throws IOException, GitAPIException;
    }

    /** Commits whatever the folder holds. */
    public TestRepository(Path folder) throws IOException {
        GitRemote.prepareJGit();
        this.folder = Files.createDirectories(folder);
        try {
            Git.init()
                    .setDirectory(folder.toFile())
                    .setInitialBranch("main")
                    .call()
                    .close();
        } catch (GitAPIException e) {
            throw new IOException(e);
        }
        commit("Start");
    }

    public <T> T git(Work<T> work) throws IOException {
        try (var git = Git.open(folder.toFile())) {
            return work.on(git);
        } catch (GitAPIException e) {
            throw new IOException(e);
        }
    }

    public TestRepository write(String path, String text) throws IOException {
        Shared.write(folder.resolve(path), text);
        return this;
    }

    public TestRepository replace(String path, String old, String text) throws IOException {
        assertThat(folder.resolve(path)).content().contains(old);
        return write(path, Files.readString(folder.resolve(path)).replace(old, text));
    }

    public TestRepository link(PinName submodule, String commit) {
        gitlinks.put(submodule.pathInEngine(), commit);
        return this;
    }

    public String commit(String message) throws IOException {
        return git(git -> {
            git.add().addFilepattern(".").call();
            var editor = git.getRepository().lockDirCache().editor();
            gitlinks.forEach((path, commit) -> editor.add(new DirCacheEditor.PathEdit(path) {
                @Override
                public void apply(DirCacheEntry entry) {
                    entry.setFileMode(FileMode.GITLINK);
                    entry.setObjectId(ObjectId.fromString(commit));
                }
            }));
            editor.commit();
            return git.commit().setMessage(message).setSign(false).call().name();
        });
    }

    /** Makes a commit on a branch of its own, and leaves main where it was. */
    public String commitAside(String branch) throws IOException {
        var before = head();
        var commit = commit("On " + branch);
        git(git -> git.branchCreate().setName(branch).call());
        resetTo(before);
        return commit;
    }

    public void resetTo(String commit) throws IOException {
        git(git ->
                git.reset().setMode(ResetCommand.ResetType.HARD).setRef(commit).call());
    }

    public String head() throws IOException {
        return git(git -> git.getRepository().resolve("HEAD").name());
    }

    /** The paths that the newest commit changed. */
    public List<String> lastChanged() throws IOException {
        return git(git -> {
            try (var diff = new DiffFormatter(OutputStream.nullOutputStream())) {
                var repository = git.getRepository();
                diff.setRepository(repository);
                return diff.scan(repository.resolve("HEAD~^{tree}"), repository.resolve("HEAD^{tree}")).stream()
                        .map(entry -> entry.getNewPath())
                        .toList();
            }
        });
    }
}
