package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.pins.GitRemote;
import onebit.os.pins.GitWork;
import onebit.os.release.Target;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.ResetCommand;
import org.eclipse.jgit.api.TransportCommand;
import org.eclipse.jgit.api.errors.GitAPIException;

/** The job's own clone of the project's repository. Nobody else writes to it, so it may be reset at will. */
record Clone(Path folder, String url, String branch) {
    private static final String UPSTREAM = "refs/remotes/origin/upstream";

    static Clone of(Settings settings, Workspace workspace) {
        return new Clone(workspace.checkout(), settings.repository(), settings.branch());
    }

    /**
     * Resets the clone to the branch's tip, whatever an earlier run left. Ignored files stay, since they are the
     * compiled program.
     */
    void refresh() throws IOException {
        with(git -> {
            fetch(git);
            return resetTo(git, UPSTREAM);
        });
    }

    private static Git resetTo(Git git, String ref) throws GitAPIException {
        git.reset().setMode(ResetCommand.ResetType.HARD).setRef(ref).call();
        git.clean().setCleanDirectories(true).call();
        return git;
    }

    /** Undoes all edits to tracked files. New files stay, for the command that reproduces a failure. */
    void restore() throws IOException {
        with(git -> git.reset().setMode(ResetCommand.ResetType.HARD).call());
    }

    /** A file as it was before the bump. */
    String textUpstream(Path file) throws IOException {
        return with(git -> {
            var repository = git.getRepository();
            var id = repository.resolve(UPSTREAM + ":" + folder.relativize(file.normalize()));
            return id == null
                    ? Files.readString(file)
                    : new String(repository.open(id).getBytes(), UTF_8);
        });
    }

    /** Commits those of these files that `lock` has written. */
    void commitIfChanged(List<Path> files, String message) throws IOException {
        with(git -> {
            for (var file : files) {
                git.add()
                        .addFilepattern(folder.relativize(file.normalize()).toString())
                        .call();
            }
            var status = git.status().call();
            return status.getAdded().isEmpty() && status.getChanged().isEmpty()
                    ? git
                    : git.commit().setMessage(message).setSign(false).call();
        });
    }

    /** Merges rather than rebases, so that the commit which was released stays in the history. */
    void push() throws IOException {
        with(git -> {
            fetch(git);
            // Files left by a killed merge would be mistaken for a conflict.
            resetTo(git, "HEAD");
            var merge = git.merge()
                    .include(git.getRepository().exactRef(UPSTREAM))
                    .setMessage("Merge the weekly bump")
                    .call();
            if (!merge.getMergeStatus().isSuccessful()) {
                restore();
                throw Target.refusal(
                        "the release is out, but its bump conflicts with newer commits on " + branch,
                        "nothing; the next run bumps from those commits");
            }
            for (var result : call(git.push().setRemote(url).add("HEAD:refs/heads/" + branch))) {
                for (var update : result.getRemoteUpdates()) {
                    if (!update.getStatus().name().matches("OK|UP_TO_DATE")) {
                        throw Target.refusal(
                                "the release is out, but %s did not take its bump: %s %s"
                                        .formatted(url, update.getStatus(), Objects.toString(update.getMessage(), "")),
                                "let this user push to " + branch);
                    }
                }
            }
            return git;
        });
    }

    /** git refuses a push to a branch that is checked out. JGit does not, and would leave that checkout behind. */
    void requirePushable() throws IOException {
        var head = Path.of(url.replaceFirst("^file://", ""), ".git", "HEAD");
        if (Files.exists(head) && Files.readString(head).strip().equals("ref: refs/heads/" + branch)) {
            throw new BadInput(
                    "%s has %s checked out, so the bump cannot be pushed there".formatted(url, branch),
                    "name the repository that you push to, or a bare one");
        }
    }

    private void fetch(Git git) {
        call(git.fetch().setRemote(url).setRefSpecs("+refs/heads/" + branch + ":" + UPSTREAM));
    }

    private <T> T call(TransportCommand<?, T> command) {
        return GitRemote.call(command, url, "cannot use the repository " + url, "the settings");
    }

    private <T> T with(GitWork<T> work) throws IOException {
        GitRemote.prepareJGit();
        // Removes git's lock files, which a killed run may have left. The job's own lock ensures that none is in use.
        for (var lock : List.of("index", "HEAD", "refs/heads/weekly", UPSTREAM)) {
            Files.deleteIfExists(folder.resolve(".git/" + lock + ".lock"));
        }
        if (!Files.exists(folder.resolve(".git/config"))) {
            Io.deleteTree(folder);
        }
        try (var git = Files.exists(folder)
                ? Git.open(folder.toFile())
                : Git.init()
                        .setDirectory(folder.toFile())
                        .setInitialBranch("weekly")
                        .call()) {
            return work.on(git);
        } catch (GitAPIException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
