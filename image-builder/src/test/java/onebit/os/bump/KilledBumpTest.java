package onebit.os.bump;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.definition.Definition;
import onebit.os.pins.PinName;
import onebit.os.testing.Cli;
import onebit.os.testing.Mishaps;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import onebit.os.tree.HostFolder;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IORunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** `lock` and `bump`, killed and on a full disk. */
@Tag("slow")
class KilledBumpTest {
    private final Path work;
    private final TestStack stack;
    private final Path project;

    KilledBumpTest(@TempDir Path work) throws IOException {
        this.work = work;
        stack = new TestStack(work);
        project = stack.project.folder;
    }

    private String text(String file) throws IOException {
        return Files.readString(project.resolve(file));
    }

    @Test
    void aLockIsTheOldOrTheNew() throws IOException {
        var old = text(Definition.DEFAULT_LOCK);
        var lock = stack.cli.builder("lock", "--as-of", Shared.AS_OF);
        stack.project.write(Definition.FILE_NAME, "[image]\npackages = [\"tree\"]\n");
        Cli.finish(lock, "").succeeded();
        var made = text(Definition.DEFAULT_LOCK);
        assertThat(made).contains("name = \"tree\"");
        var span = Mishaps.timeOf(() -> Cli.finish(lock, "").succeeded());

        stack.project.write(Definition.DEFAULT_LOCK, old);
        Mishaps.withLittleRoom(project.resolve("third_party"), 8192, stack.cli.builder("lock", "--as-of", Shared.AS_OF))
                .failed(1, "No space left on device");
        assertThat(text(Definition.DEFAULT_LOCK)).isEqualTo(old);
        Mishaps.kill(
                lock, span, 5, () -> assertThat(text(Definition.DEFAULT_LOCK)).isIn(old, made));

        Cli.finish(lock, "").succeeded();
        assertThat(text(Definition.DEFAULT_LOCK)).isEqualTo(made);
        assertThat(Io.list(project.resolve("third_party"))).hasSize(3);
    }

    @Test
    void theNextBumpMakesTheSameCommit() throws IOException {
        stack.cli.env("ONEBIT_OS_CACHE", work.resolve("cache"));
        stack.swapAnArchitecture();
        var start = stack.project.head();
        var before = HostFolder.read(project);
        var span = Mishaps.timeOf(() -> stack.cli.run("bump").succeeded());
        var after = HostFolder.read(project);
        IORunnable finishAndStartOver = () -> {
            stack.cli.run("bump").succeeded();
            assertThat(HostFolder.read(project)).isEqualTo(after);
            assertThat(stack.project.<Boolean>git(git -> git.status().call().isClean()))
                    .isTrue();
            assertThat(stack.project.<String>git(
                            git -> git.getRepository().resolve("HEAD~").name()))
                    .isEqualTo(start);
            stack.project.resetTo(start);
            Io.deleteTree(work.resolve("cache"));
        };
        finishAndStartOver.run();

        Mishaps.kill(stack.cli.builder("bump"), span, 6, finishAndStartOver);

        // The worst moment: the files are written and staged, the index is locked, and there is no commit.
        var hook = Shared.write(project.resolve(".git/hooks/pre-commit"), """
                #!/bin/sh
                rm "$0"; touch .git/index.lock; kill -KILL "$(cat ../pid)"
                """);
        assertThat(hook.toFile().setExecutable(true)).isTrue();
        var doomed = stack.cli.builder("bump");
        doomed.command().addAll(0, List.of("sh", "-c", "echo $$ >../pid; exec \"$@\"", "sh"));
        assertThat(Cli.finish(doomed, "").status()).isEqualTo(137);
        assertThat(HostFolder.read(project)).isEqualTo(after);
        finishAndStartOver.run();

        for (var full : List.of(work.resolve("cache"), project.resolve("registry"), project.resolve(".git/objects"))) {
            Mishaps.withLittleRoom(full, full.endsWith("cache") ? 8192 : 0, stack.cli.builder("bump"))
                    .failed(1, "No space left on device");
            assertThat(HostFolder.read(project)).isEqualTo(before);
        }
        finishAndStartOver.run();
    }

    @Test
    void aDamagedRepositoryInTheCacheIsFetchedAgain() throws IOException {
        stack.cli.env("ONEBIT_OS_CACHE", work.resolve("cache"));
        stack.cli.run("bump").succeeded();
        for (var pack : FileUtils.listFiles(work.resolve("cache/git").toFile(), new String[] {"pack"}, true)) {
            var bytes = new byte[(int) pack.length()];
            Files.delete(pack.toPath());
            Files.write(pack.toPath(), bytes);
        }
        var tip = stack.swapAnArchitecture();
        assertThat(stack.cli.run("bump").succeeded().out()).contains("Load heron, not otter");
        assertThat(stack.pinned(PinName.LLAMA_CPP)).isEqualTo(tip);
    }
}
