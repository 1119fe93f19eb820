package onebit.os.pins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import onebit.os.base.BadInput;
import onebit.os.base.Places;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PinsTest {
    @TempDir
    Path work;

    private static String builtIn() throws IOException {
        return Files.readString(Places.home().resolve(Pins.FILE));
    }

    private Pins read(String text) throws IOException {
        Shared.write(work.resolve(Pins.FILE), text);
        return Pins.read(definition());
    }

    private Definition definition() throws IOException {
        return DefinitionFile.read(Shared.write(work.resolve("1bit-os.toml"), ""));
    }

    @Test
    void aFileFromWindowsReadsTheSameAndKeepsItsLineEnds() throws IOException {
        var clean = read(builtIn());
        var commit = clean.commit(PinName.LLAMA_CPP);
        var saved =
                read("\uFEFF" + builtIn().replace("\n", "\r\n").replace(commit, commit.toUpperCase(Locale.ROOT) + " "));
        assertThat(saved.all()).isEqualTo(clean.all());
        assertThat(saved.moved(PinName.LLAMA_CPP, "a".repeat(40)).text())
                .isEqualTo(builtIn().replace("\n", "\r\n").replace(commit, "a".repeat(40) + " "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ["llama.cpp"] | [llama.cpp]             | a name with a dot needs quotes
            https://      | https://me:hunter2@     | holds a user, password or query
            https://      | ssh://me:hunter2@       | holds a user, password or query
            commit = "    | commit = "x             | will not do for commit
            branch =      | brnch =                 | unknown key 'brnch'
            [hrx-system]  | [hrx]                   | unknown key 'hrx'
            """)
    void aSlipIsNamedWithItsLine(String old, String slip, String message) {
        assertThatThrownBy(() -> read(builtIn().replace(old, slip)))
                .isInstanceOf(BadInput.class)
                .hasMessageMatching("(?s).*pins.toml:\\d+: .*")
                .hasMessageContaining(message)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aHoldNeedsAReason() throws IOException {
        Shared.write(work.resolve(Holds.FILE), "[packages.bash]\nversion = \"1\"\n");
        assertThatThrownBy(() -> Holds.read(definition())).hasMessageContaining("holds.toml:1: 'reason' is missing");
        Shared.write(work.resolve(Holds.FILE), "[packages.llama.cpp-tools]\nversion = \"1\"\nreason = \"x\"\n");
        assertThatThrownBy(() -> Holds.read(definition())).hasMessageContaining("a name with a dot needs quotes");
    }

    @Test
    void theCommittedFilesAgree() throws IOException {
        new Cli(Places.home()).run("check", "--offline").succeeded();
    }
}
