package onebit.os.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.definition.EngineKind;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.toml.Located;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NewProjectTest {
    @Test
    void initMakesAProjectForGitAndCiAndKeepsWhatWasThere(@TempDir Path work) throws IOException {
        var folder = work.resolve("_Büro Lab.2_");
        var ignored = Shared.write(folder.resolve(".gitignore"), "mine\n");
        new Cli(work).run("init", folder).succeeded();

        var project = Project.read(folder.resolve("1bit-os.toml"));
        assertThat(project.definition().image().name()).isEqualTo("buro-lab-2");
        assertThat(Located.values(project.definition().image().overlays())).containsExactly("overlays/site");
        assertThat(project.changesSinceLock(EngineKind.STOCK.toString())).isEmpty();
        assertThat(folder.resolve("overlays/site/etc/1bit/checks.d/data-is-writable"))
                .isExecutable();
        assertThat(folder.resolve(".github/workflows/boot-test.yml")).isNotEmptyFile();
        assertThat(ignored).hasContent("mine");
    }
}
