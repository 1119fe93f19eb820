package onebit.os.bump;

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
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.StringUtils;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.errors.GitAPIException;
import org.eclipse.jgit.api.errors.JGitInternalException;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.lib.RepositoryState;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/** The user's folder, and the git repository that it may be in. */
record Checkout(Path folder) {
    /** In the repository's own folder: the edits that are being made, until they are committed. */
    private static final String JOURNAL = "1bit-os-bump.json";

    private static final Duration LONGEST_COMMIT = Duration.ofMinutes(1);

    private interface Work<T> {
        T on(Repository repository) throws IOException, GitAPIException;
    }

    /** Takes back what a bump had written when it was killed. */
    void undoUnfinished() throws IOException {
        inRepository(repository -> {
            var journal = journalOf(repository);
            if (Files.exists(journal)) {
                removeLocksTakenAfter(Files.getLastModifiedTime(journal).toInstant(), repository);
                undo(repository, List.of(Json.read(journal, Edit[].class, "a bump's own record")));
                Files.delete(journal);
            }
            return journal;
        });
    }

    /** A bump's commit must not take the user's own edits along. */
    void requireCommitted(Path file) throws IOException {
        inRepository(repository -> {
            if (repository.getRepositoryState() != RepositoryState.SAFE) {
                throw new BadInput(
                        "a merge or rebase is under way in " + repository.getWorkTree(), "finish or abort it first");
            }
            if (!isCommitted(repository, file)) {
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
        var id = inRepository(repository -> {
            AtomicFile.writeString(journalOf(repository), Json.pretty(edits));
            try {
                make(edits);
                return commitOnly(repository, edits, message);
            } finally {
                undo(repository, edits);
                Files.delete(journalOf(repository));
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

    private static String commitOnly(Repository repository, List<Edit> edits, String message)
            throws IOException, GitAPIException {
        var add = Git.wrap(repository).add();
        var commit = Git.wrap(repository).commit().setMessage(message).setSign(false);
        for (var edit : edits) {
            add.addFilepattern(pathIn(repository, edit.file()));
            commit.setOnly(pathIn(repository, edit.file()));
        }
        add.call();
        return commit.call().name();
    }

    /** Leaves the edits that were committed. */
    private static void undo(Repository repository, List<Edit> edits) throws IOException, GitAPIException {
        var staged = new ArrayList<String>();
        for (var edit : edits) {
            if (edit.isInPlace() && !isCommitted(repository, edit.file())) {
                var path = pathIn(repository, edit.file());
                var status = Git.wrap(repository).status().addPath(path).call();
                staged.addAll(status.getAdded());
                staged.addAll(status.getChanged());
                edit.undo();
            }
        }
        for (var path : staged) {
            Git.wrap(repository).reset().addPath(path).call();
        }
    }

    // git cannot tell a killed program's lock from a living one's, and one from that minute is the killed bump's.
    private static void removeLocksTakenAfter(Instant start, Repository repository) throws IOException {
        for (var lock : List.of(
                new java.io.File(repository.getDirectory(), "index.lock").toPath(),
                new java.io.File(repository.getDirectory(), "HEAD.lock").toPath(),
                new java.io.File(repository.getCommonDirectory(), repository.getFullBranch() + ".lock").toPath())) {
            if (Files.exists(lock)) {
                var taken = Files.getLastModifiedTime(lock).toInstant();
                if (!taken.isBefore(start) && taken.isBefore(start.plus(LONGEST_COMMIT))) {
                    Files.delete(lock);
                }
            }
        }
    }

    private static boolean isCommitted(Repository repository, Path file) throws IOException, GitAPIException {
        var status =
                Git.wrap(repository).status().addPath(pathIn(repository, file)).call();
        return status.isClean() && status.getIgnoredNotInIndex().isEmpty();
    }

    /** One bump at a time. Empty when the folder is in no repository. */
    private <T> Optional<T> inRepository(Work<T> work) throws IOException {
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
            return Optional.of(work.on(repository));
        } catch (GitAPIException | JGitInternalException e) {
            var reason = org.apache.commons.lang3.exception.ExceptionUtils.getRootCause(e)
                    .getMessage();
            throw new Failed(
                    "git refused the commit: " + StringUtils.normalizeSpace(reason),
                    "cure that and bump again; nothing was changed",
                    e);
        }
    }

    private static Path journalOf(Repository repository) {
        return repository.getDirectory().toPath().resolve(JOURNAL);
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
