package onebit.os.pins;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.store.EntryChecksum;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IORunnable;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.treewalk.TreeWalk;

/** A pin's repository in the cache, which holds no more history than has been asked for. */
public final class GitSource implements Closeable {
    private static final List<Integer> DEPTHS = List.of(32, 1024, GitRemote.WHOLE_HISTORY);
    private static final String ALL_BRANCHES = "+refs/heads/*:refs/remotes/all/*";
    private static final String ALL_TAGS = "+refs/tags/*:refs/all/tags/*";
    // A file lock belongs to the whole process, so threads need a lock of their own.
    private static final Object FETCHING = new Object();

    private final SourcePin pin;
    private final GitRemote remote;
    private final Repository repository;
    private final Path lockFile;
    private final Path gitFolder;
    private final boolean offline;

    public record Commit(String id, String subject) {}

    /** What a move from one commit to another brings and drops, newest first. */
    public record Change(List<Commit> brought, List<Commit> dropped) {}

    GitSource(SourcePin pin, Path folder, boolean offline) throws IOException {
        GitRemote.prepareJGit();
        this.pin = pin;
        this.remote = new GitRemote(pin);
        this.offline = offline;
        this.lockFile = Files.createDirectories(folder).resolve("lock");
        this.gitFolder = folder.resolve("git");
        this.repository = new FileRepositoryBuilder()
                .setGitDir(gitFolder.toFile())
                .setBare()
                .build();
        locked(() -> {
            // A killed fetch can leave lock files, or a shallow commit that is not marked as shallow.
            if (!EntryChecksum.isWhole(gitFolder)) {
                create();
            }
        });
    }

    private void create() throws IOException {
        Io.deleteTree(gitFolder);
        repository.create(true);
        // Disable gc, since a commit that is no longer on a branch may still be pinned.
        repository.getConfig().setInt("gc", null, "auto", 0);
        repository.getConfig().setInt("gc", null, "autoPackLimit", 0);
        // Otherwise JGit would write in the folder from another thread, after its checksum was recorded.
        repository.getConfig().setBoolean("gc", null, "autoDetach", false);
        repository.getConfig().save();
        EntryChecksum.write(gitFolder);
    }

    public void require(String commit) throws IOException {
        if (!obtain(commit)) {
            throw new Failed(
                    "%s has no commit %s at %s".formatted(pin.name(), commit, pin.url()),
                    "push that commit there; if a rewrite dropped it, run `1bit-os bump %s`".formatted(pin.name()));
        }
    }

    /** Fetches a commit, on any branch or none, unless it is here. False when the remote does not have it. */
    public boolean obtain(String commit) throws IOException {
        if (has(commit)) {
            return true;
        }
        if (offline) {
            throw new Failed(
                    "--offline, and the cache lacks %s at %s".formatted(pin.name(), commit),
                    "run the command once without --offline");
        }
        fetchById(commit, 1);
        // Many servers refuse a fetch by commit id, so fall back to refs. Any other error recurs here.
        for (var refSpec : List.of(ALL_BRANCHES, "+refs/*:refs/all/*")) {
            if (!has(commit)) {
                fetch(refSpec, GitRemote.WHOLE_HISTORY);
            }
        }
        return has(commit);
    }

    /** The commit on the branch whose id starts with {@code idStart}. */
    public Optional<String> onBranch(Track.Branch branch, String idStart, String tip) throws IOException {
        for (int depth : DEPTHS) {
            fetchBranch(branch, depth);
            var history = between(Optional.empty(), tip);
            var matches = history.stream()
                    .map(Commit::id)
                    .filter(id -> id.startsWith(idStart))
                    .toList();
            if (matches.size() > 1) {
                throw new BadInput("%s could be any of %s".formatted(idStart, matches), "give the full commit id");
            }
            if (matches.size() == 1 || isWhole(history)) {
                return matches.stream().findFirst();
            }
        }
        return Optional.empty();
    }

    /** Empty when the old commit is gone from the remote, so that nothing can be compared. */
    public Optional<Change> change(String from, String to) throws IOException {
        require(to);
        if (!obtain(from)) {
            return Optional.empty();
        }
        var change = known(from, to);
        for (int depth : DEPTHS) {
            if (isWhole(change.brought()) && isWhole(change.dropped())) {
                break;
            }
            deepen(from, to, depth);
            change = known(from, to);
        }
        return Optional.of(change);
    }

    private void deepen(String from, String to, int depth) throws IOException {
        if (pin.track() instanceof Track.Branch branch) {
            fetchBranch(branch, depth);
            if (depth == DEPTHS.getFirst()) {
                return;
            }
        }
        // Either end may lie off the branch, and a tag on no branch at all.
        if (!(fetchById(from, depth) && fetchById(to, depth))) {
            fetch(ALL_BRANCHES, depth);
            if (pin.tag().isPresent()) {
                fetch(ALL_TAGS, depth);
            }
        }
    }

    /** The files of a commit whose paths match {@code wanted}. They can be read until this is closed. */
    public Tree files(String commit, Predicate<String> wanted) throws IOException {
        require(commit);
        var tree = Tree.builder();
        try (var walk = new TreeWalk(repository)) {
            walk.addTree(parse(commit).getTree());
            walk.setRecursive(true);
            while (walk.next()) {
                var path = TreePath.of(walk.getPathString());
                var mode = walk.getFileMode();
                if (wanted.test(path) && !mode.equals(FileMode.GITLINK)) {
                    var content = content(walk.getObjectId(0));
                    if (mode.equals(FileMode.SYMLINK)) {
                        tree.symlink(path, content.text());
                    } else if (mode.equals(FileMode.EXECUTABLE_FILE)) {
                        tree.program(path, content);
                    } else {
                        tree.file(path, content);
                    }
                }
            }
        }
        return tree.build();
    }

    /** The commit that a submodule is at. */
    public Optional<String> gitlink(String commit, String path) throws IOException {
        require(commit);
        try (var walk = TreeWalk.forPath(repository, path, parse(commit).getTree())) {
            return walk != null && walk.getFileMode().equals(FileMode.GITLINK)
                    ? Optional.of(walk.getObjectId(0).name())
                    : Optional.empty();
        }
    }

    private Content content(ObjectId blob) throws IOException {
        try (var in = repository.open(blob).openStream()) {
            return new Content(
                    in.getSize(), Sha256.of(in), () -> repository.open(blob).openStream());
        }
    }

    private boolean fetchById(String commit, int depth) throws IOException {
        try {
            if (remote.isLocal()) {
                return false;
            }
            fetch("+%s:refs/pinned/%s".formatted(commit, commit), depth);
            return true;
        } catch (Failed _) {
            return false;
        }
    }

    private Change known(String from, String to) throws IOException {
        return new Change(between(Optional.of(from), to), between(Optional.of(to), from));
    }

    private List<Commit> between(Optional<String> from, String to) throws IOException {
        require(to);
        try (var walk = new RevWalk(repository)) {
            return commitsBetween(walk, from.map(ObjectId::fromString), ObjectId.fromString(to));
        }
    }

    /** The commits that {@code to} has and {@code from} lacks, newest first. */
    public static List<Commit> commitsBetween(RevWalk walk, Optional<ObjectId> from, ObjectId to) throws IOException {
        walk.markStart(walk.parseCommit(to));
        if (from.isPresent()) {
            walk.markUninteresting(walk.parseCommit(from.orElseThrow()));
        }
        var commits = new ArrayList<Commit>();
        walk.forEach(commit -> commits.add(new Commit(commit.name(), commit.getShortMessage())));
        return commits;
    }

    /** Whether none of these commits is one at which a shallow fetch stopped. */
    private boolean isWhole(List<Commit> commits) throws IOException {
        var edges = repository.getObjectDatabase().getShallowCommits();
        return commits.stream().noneMatch(commit -> edges.contains(ObjectId.fromString(commit.id())));
    }

    private boolean has(String commit) throws IOException {
        var id = ObjectId.fromString(commit);
        return repository.getObjectDatabase().has(id) && repository.open(id).getType() == Constants.OBJ_COMMIT;
    }

    private RevCommit parse(String commit) throws IOException {
        return repository.parseCommit(ObjectId.fromString(commit));
    }

    private void fetchBranch(Track.Branch branch, int depth) throws IOException {
        fetch("+refs/heads/%1$s:refs/remotes/all/%1$s".formatted(branch.name()), depth);
    }

    private void fetch(String refSpec, int depth) throws IOException {
        locked(() -> {
            // Update the checksum even on failure: a refused fetch leaves a valid repository worth keeping.
            try (Closeable _ = () -> EntryChecksum.write(gitFolder)) {
                remote.fetch(repository, refSpec, depth);
            }
        });
    }

    private void locked(IORunnable work) throws IOException {
        synchronized (FETCHING) {
            try (var _ = Io.lock(lockFile)) {
                work.run();
            }
        }
    }

    @Override
    public void close() {
        repository.close();
    }
}
