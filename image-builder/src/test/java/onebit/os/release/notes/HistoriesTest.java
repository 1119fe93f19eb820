package onebit.os.release.notes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.base.Difference;
import onebit.os.definition.DefinitionFile;
import onebit.os.image.Project;
import onebit.os.pins.GitSource;
import onebit.os.testing.Shared;
import onebit.os.testing.TestRepository;
import onebit.os.testing.TestStack;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoriesTest {
    @TempDir
    Path work;

    @Test
    void aPinListsTheCommitsThatItBringsUnlessTheyArePrivate() throws IOException {
        var stack = new TestStack(work);
        var histories = new Histories(stack.definition(), Shared.STORE, false);
        var fork = new Difference("llama.cpp", stack.fork.head(), stack.swapAnArchitecture());
        var kernels = new Difference(
                "gpu-kernels",
                stack.kernels.head(),
                stack.kernels.write("new", "").commit("A secret"));

        assertThat(histories.ofPin(fork).commits())
                .containsExactly(new GitSource.Commit(fork.to(), "Load heron, not otter"));
        assertThat(histories.ofPin(kernels).commits()).isEmpty();
    }

    @Test
    void aProjectInALargerRepositoryListsOnlyItsOwnCommits() throws IOException {
        var definition = DefinitionFile.read(Project.start(work.resolve("os")));
        var repository = new TestRepository(work);
        var histories = new Histories(definition, Shared.STORE, true);
        var released = histories.head();
        repository.write("payroll", "").commit("Raise the salaries");
        repository.write("os/motd", "").commit("Greet");

        assertThat(histories.ofProject(Optional.of(released)).commits())
                .extracting(GitSource.Commit::subject)
                .containsExactly("Greet");
        assertThat(histories.ofProject(Optional.of("0".repeat(40))).remark()).contains("not listed");
    }
}
