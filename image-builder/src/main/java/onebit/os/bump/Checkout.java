package onebit.os.bump;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.pins.GitRemote;
import org.apache.commons.lang3.StringUtils;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.errors.GitAPIException;
import org.eclipse.jgit.api.errors.JGitInternalException;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.lib.RepositoryState;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.jspecify.annotations.Nullable;

/** The user's folder, and the git repository that it may be in. */
record Checkout(Path folder) {
    /** A bump's commit must not take the user's own edits along. */
    void requireCommitted(Path file) throws IOException {
        try (var repository = open()) {
            if (repository == null) {
                return;
            }
            if (repository.getRepositoryState() != RepositoryState.SAFE) {
                throw new BadInput(
                        "a merge or rebase is under way in " + repository.getWorkTree(), "finish or abort it first");
            }
            if (!Git.wrap(repository)
                    .status()
                    .addPath(pathIn(repository, file))
                    .call()
                    .isClean()) {
                throw new BadInput(
                        file + " has changes that are not committed", "commit or undo them, then bump again");
            }
        } catch (GitAPIException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** Writes all these files and commits them alone, or else changes nothing. Returns "" outside a repository. */
    String commit(Map<Path, String> files, String message) throws IOException {
        var before = new HashMap<Path, Optional<byte[]>>();
        try (var repository = open()) {
            for (var file : files.entrySet()) {
                var path = file.getKey();
                var old = Files.exists(path) ? Optional.of(Files.readAllBytes(path)) : Optional.<byte[]>empty();
                AtomicFile.writeString(path, file.getValue());
                before.put(path, old);
            }
            var id = repository == null ? "" : commitOnly(repository, files.keySet(), message);
            before.clear();
            return id;
        } finally {
            for (var file : before.entrySet()) {
                if (file.getValue().isPresent()) {
                    AtomicFile.write(
                            file.getKey(),
                            temporary -> Files.write(temporary, file.getValue().orElseThrow()));
                } else {
                    Files.delete(file.getKey());
                }
            }
        }
    }

    private static String commitOnly(Repository repository, Set<Path> files, String message) throws IOException {
        var git = Git.wrap(repository);
        var index = repository.getIndexFile().toPath();
        var staged = Files.exists(index) ? Files.readAllBytes(index) : null;
        var add = git.add();
        var commit = git.commit().setMessage(message).setSign(false);
        for (var file : files) {
            add.addFilepattern(pathIn(repository, file));
            commit.setOnly(pathIn(repository, file));
        }
        try {
            add.call();
            return commit.call().name();
        } catch (GitAPIException | JGitInternalException e) {
            if (staged != null && !Arrays.equals(staged, Files.readAllBytes(index))) {
                AtomicFile.write(index, temporary -> Files.write(temporary, staged));
            }
            var reason = org.apache.commons.lang3.exception.ExceptionUtils.getRootCause(e)
                    .getMessage();
            throw new Failed(
                    "git refused the commit: " + StringUtils.normalizeSpace(reason),
                    "cure that and bump again; nothing was changed",
                    e);
        }
    }

    private @Nullable Repository open() throws IOException {
        GitRemote.prepareJGit();
        var builder = new FileRepositoryBuilder();
        for (var top = folder.toRealPath(); top != null; top = top.getParent()) {
            if (Files.exists(top.resolve(".git"))) {
                return builder.setWorkTree(top.toFile()).setMustExist(true).build();
            }
        }
        return null;
    }

    private static String pathIn(Repository repository, Path file) throws IOException {
        return repository
                .getWorkTree()
                .toPath()
                .toRealPath()
                .relativize(file.toRealPath())
                .toString();
    }
}
