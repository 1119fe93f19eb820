package onebit.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.base.Places;
import onebit.os.crypto.Certificates;
import onebit.os.definition.DefinitionFile;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.SuggestedModel;
import onebit.os.release.weekly.Settings;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.SettingsFiles;
import onebit.os.testing.Shared;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's examples go through the real parsers, and its links lead somewhere. */
class ManualTest {
    private static final Path DOCS = Places.home().resolve("docs");

    @TempDir
    Path work;

    private Path example(String page) throws IOException {
        return Shared.write(
                work.resolve("example.toml"),
                StringUtils.substringBetween(Files.readString(DOCS.resolve(page)), "```toml\n", "```"));
    }

    @Test
    void theExampleDefinitionIsAccepted() throws IOException {
        assertThat(DefinitionFile.read(example("definition.md")).vars()).containsEntry("room", "B 12");
    }

    @Test
    void theExampleBoxConfigIsAccepted() throws IOException {
        var pair = Certificates.selfSigned("lab.local");
        Shared.write(work.resolve("lab.crt"), pair.certificate());
        Shared.write(work.resolve("lab.key"), pair.key());
        Shared.write(work.resolve("id_ed25519.pub"), "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A".repeat(43));
        Files.write(work.resolve("my-model.gguf"), ProbeModel.gguf());
        assertThat(SettingsFiles.of(BoxConfig.read(example("box.md")).applyTo(BoxSettings.NONE)))
                .containsKeys("api-key", "network", "wifi", "tls-key", "reboot-window");
    }

    @Test
    void theExampleSettingsOfTheJobAndTheGateAreAccepted() throws IOException {
        var blocks = StringUtils.substringsBetween(Files.readString(DOCS.resolve("weekly.md")), "```toml\n", "```");
        var file = Shared.write(
                work.resolve("weekly.toml"), String.join("", blocks) + Files.readString(example("gate.md")));
        assertThat(Settings.read(file, Optional.empty()).images())
                .extracting(Settings.Image::id)
                .containsExactly("stock", "hrx");
        assertThat(Settings.readGate(file).models()).hasSize(1);
    }

    @Test
    void theExampleSuggestionsAndScheduleAreAccepted() throws IOException {
        var list = example("page.md");
        assertThat(SuggestedModel.parse(list, Files.readString(list))).hasSize(1);
        assertThat(SettingsFiles.of(BoxConfig.read(example("several-boxes.md")).applyTo(BoxSettings.NONE)))
                .isEqualTo(Map.of("update-hold", "true\n", "update-delay", "10d\n"));
    }

    @Test
    void everyLinkLeadsToAFile() throws IOException {
        var pages = new ArrayList<>(FileUtils.listFiles(DOCS.toFile(), new String[] {"md"}, false));
        pages.add(Places.home().resolve("README.md").toFile());
        for (var page : pages) {
            Pattern.compile("]\\((?!http)([^)#]+)")
                    .matcher(Files.readString(page.toPath()))
                    .results()
                    .forEach(link -> assertThat(page.toPath().resolveSibling(link.group(1)))
                            .as(page.getName())
                            .exists());
        }
    }
}
