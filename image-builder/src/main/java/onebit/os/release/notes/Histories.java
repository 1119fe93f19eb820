package onebit.os.release.notes;

import java.io.IOException;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.Difference;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.definition.Definition;
import onebit.os.pins.GitRemote;
import onebit.os.pins.GitSource;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.treewalk.filter.AndTreeFilter;
import org.eclipse.jgit.treewalk.filter.PathFilter;
import org.eclipse.jgit.treewalk.filter.TreeFilter;

/** Lists the commits that a release brings. If they cannot be listed, the release is still made. */
record Histories(Definition definition, Store store, boolean offline) {
    /** The project's present commit; empty when it is in no git repository. */
    String head() throws IOException {
        return inRepository("", repository -> {
            var head = repository.resolve(Constants.HEAD);
            return head == null ? "" : head.name();
        });
    }

    Changes.History ofProject(Optional<String> since) throws IOException {
        return inRepository(Changes.History.NONE, repository -> {
            var head = repository.resolve(Constants.HEAD);
            var from = since.filter(ObjectId::isId).map(ObjectId::fromString).orElse(null);
            if (head == null || from == null || !repository.getObjectDatabase().has(from)) {
                return Changes.History.unknown(
                        "They are not listed, since that release names no commit of this repository.");
            }

            try (var walk = new RevWalk(repository)) {
                // The notes are published, and a larger repository's other commits are no part of this image.
                var folder = repository
                        .getWorkTree()
                        .toPath()
                        .toRealPath()
                        .relativize(definition.folder().toRealPath())
                        .toString();
                if (!folder.isEmpty()) {
                    walk.setTreeFilter(AndTreeFilter.create(PathFilter.create(folder), TreeFilter.ANY_DIFF));
                }
                return new Changes.History(GitSource.commitsBetween(walk, Optional.of(from), head), "");
            }
        });
    }

    Changes.History ofPin(Difference move) throws IOException {
        var name = Stream.of(PinName.values())
                .filter(one -> one.toString().equals(move.name()))
                .findFirst()
                .orElse(null);
        if (name == null || !Pins.COMMIT.accepts(move.from()) || !Pins.COMMIT.accepts(move.to())) {
            return Changes.History.NONE;
        }
        if (name == PinName.GPU_KERNELS) {
            return Changes.History.unknown("They are private.");
        }
        try (var sources = Sources.cached(Pins.read(definition), store, offline)) {
            return sources.of(name)
                    .change(move.from(), move.to())
                    .map(change -> new Changes.History(
                            change.brought(),
                            change.dropped().isEmpty()
                                    ? ""
                                    : "The move also drops %s."
                                            .formatted(
                                                    Text.count(change.dropped().size(), "commit"))))
                    .orElse(Changes.History.unknown("The old commit is gone from the repository."));
        } catch (Failure e) {
            // The message may name a private address, and the notes are published.
            Progress.step("The notes lack the commits of %s: %s".formatted(name, e.problem()));
            return Changes.History.unknown("They could not be fetched.");
        }
    }

    private <T> T inRepository(T withoutOne, IOFunction<Repository, T> work) throws IOException {
        GitRemote.prepareJGit();
        var builder = new FileRepositoryBuilder()
                .findGitDir(definition.folder().toAbsolutePath().toFile());
        if (builder.getGitDir() == null) {
            return withoutOne;
        }
        try (var repository = builder.build()) {
            return work.apply(repository);
        }
    }
}
