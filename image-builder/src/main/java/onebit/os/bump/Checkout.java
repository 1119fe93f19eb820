package onebit.os.bump;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.pins.GitRemote;
import onebit.os.pins.GitWork;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.Status;
import org.eclipse.jgit.api.errors.GitAPIException;
import org.eclipse.jgit.api.errors.JGitInternalException;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.lib.RepositoryState;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/** The user's folder, and the git repository that it may be in. */
record Checkout(Path folder) {
    /** The file in the .git folder that records a bump's edits until they are committed. */
    private static final String JOURNAL = "1bit-os-bump.json";

    private static final Duration LONGEST_COMMIT = Duration.ofMinutes(1);

    /** Reverts the edits left by a bump that was killed before it committed. */
    void undoUnfinished() throws IOException {
        inRepository(git -> {
            var journal = journalOf(git.getRepository());
            if (Files.exists(journal)) {
                removeLocksTakenAfter(Files.getLastModifiedTime(journal).toInstant(), git.getRepository());
                undo(git, List.of(Json.read(journal, Edit[].class, "a bump's own record")));
                Files.delete(journal);
            }
            return journal;
        });
    }

    /** Refuses a file with uncommitted changes, since the bump's commit would include the user's edits. */
    void requireCommitted(Path file) throws IOException {
        inRepository(git -> {
            var repository = git.getRepository();
            if (repository.getRepositoryState() != RepositoryState.SAFE) {
                throw new BadInput(
                        "a merge or rebase is under way in " + repository.getWorkTree(), "finish or abort it first");
            }
            if (!isCommitted(statusOf(git, file))) {
                throw new BadInput(
                        file + " has changes that are not committed", "commit or undo them, then bump again");
            }
            return file;
        });
    }

    /** Writes all these files and commits them alone, or else changes nothing. Returns "" outside a repository. */
    String commit(Map<Path, String> files, String message) throws IOException {
        var edits = new ArrayList<Edit>();
        for (var file : files.entrySet()) {
            edits.add(Edit.of(file.getKey(), file.getValue()));
        }
        var id = inRepository(git -> {
            var journal = journalOf(git.getRepository());
            AtomicFile.writeString(journal, Json.pretty(edits));
            try {
                make(edits);
                return commitOnly(git, edits, message);
            } finally {
                undo(git, edits);
                Files.delete(journal);
            }
        });
        if (id.isEmpty()) {
            make(edits);
        }
        return id.orElse("");
    }

    private static void make(List<Edit> edits) throws IOException {
        for (int made = 0; made < edits.size(); made++) {
            try {
                edits.get(made).make();
            } catch (IOException e) {
                IOConsumer.forAll(Edit::undo, edits.subList(0, made));
                throw e;
            }
        }
    }

    private static String commitOnly(Git git, List<Edit> edits, String message) throws IOException, GitAPIException {
        var add = git.add();
        var commit = git.commit().setMessage(message).setSign(false);
        for (var edit : edits) {
            add.addFilepattern(pathIn(git, edit.file()));
            commit.setOnly(pathIn(git, edit.file()));
        }
        add.call();
        return commit.call().name();
    }

    /** Reverts the edits that were written but not committed. */
    private static void undo(Git git, List<Edit> edits) throws IOException, GitAPIException {
        var staged = new ArrayList<String>();
        for (var edit : edits) {
            if (!edit.isInPlace()) {
                continue;
            }
            var status = statusOf(git, edit.file());
            if (!isCommitted(status)) {
                staged.addAll(status.getAdded());
                staged.addAll(status.getChanged());
                edit.undo();
            }
        }
        for (var path : staged) {
            git.reset().addPath(path).call();
        }
    }

    // git cannot tell a stale lock file from a live one. One made within a minute of the journal is taken to be the
    // killed bump's.
    private static void removeLocksTakenAfter(Instant start, Repository repository) throws IOException {
        for (var lock : List.of(
                new File(repository.getDirectory(), "index.lock").toPath(),
                new File(repository.getDirectory(), "HEAD.lock").toPath(),
                new File(repository.getCommonDirectory(), repository.getFullBranch() + ".lock").toPath())) {
            if (Files.exists(lock)) {
                var taken = Files.getLastModifiedTime(lock).toInstant();
                if (!taken.isBefore(start) && taken.isBefore(start.plus(LONGEST_COMMIT))) {
                    Files.delete(lock);
                }
            }
        }
    }

    private static Status statusOf(Git git, Path file) throws IOException, GitAPIException {
        return git.status().addPath(pathIn(git, file)).call();
    }

    private static boolean isCommitted(Status status) {
        return status.isClean() && status.getIgnoredNotInIndex().isEmpty();
    }

    /** Runs the work under a lock, so one bump runs at a time. Empty when the folder is in no repository. */
    private <T> Optional<T> inRepository(GitWork<T> work) throws IOException {
        GitRemote.prepareJGit();
        var top = Stream.iterate(folder.toRealPath(), Objects::nonNull, Path::getParent)
                .filter(path -> Files.exists(path.resolve(".git")))
                .findFirst();
        if (top.isEmpty()) {
            return Optional.empty();
        }
        try (var repository = new FileRepositoryBuilder()
                        .setWorkTree(top.orElseThrow().toFile())
                        .setMustExist(true)
                        .build();
                var _ = Io.lock(journalOf(repository).resolveSibling("1bit-os-bump"))) {
            return Optional.of(work.on(Git.wrap(repository)));
        } catch (GitAPIException | JGitInternalException e) {
            var reason = ExceptionUtils.getRootCause(e).getMessage();
            throw new Failed(
                    "git refused the commit: " + StringUtils.normalizeSpace(reason),
                    "fix that and bump again; nothing was changed",
                    e);
        }
    }

    private static Path journalOf(Repository repository) {
        return repository.getDirectory().toPath().resolve(JOURNAL);
    }

    private static String pathIn(Git git, Path file) throws IOException {
        return git.getRepository()
                .getWorkTree()
                .toPath()
                .toRealPath()
                .relativize(file.toRealPath())
                .toString();
    }
}
