package onebit.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import onebit.os.base.Places;
import onebit.os.definition.Definition;
import onebit.os.testing.Cli;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WorkflowTest {
    @Test
    void actionlintAcceptsTheWorkflow() throws IOException {
        assumeTrue(
                Cli.finish(new ProcessBuilder("sh", "-c", "command -v actionlint"), "")
                                .status()
                        == 0,
                "there is no actionlint on the PATH, and no micromamba to install it");
        var workflow = Places.home().resolve(".github/workflows/boot-test.yml");
        Cli.finish(
                        new ProcessBuilder(
                                "actionlint",
                                workflow.toString(),
                                workflow.resolveSibling("long-tests.yml").toString()),
                        "")
                .succeeded();
        assertThat(workflow).content().contains(Definition.DEFAULT_LOCK).doesNotContain("secrets.");
    }
}
