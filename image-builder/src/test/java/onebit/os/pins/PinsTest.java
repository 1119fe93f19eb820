package onebit.os.pins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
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
    /** The built-in file of the first version, which projects have copied. */
    private static final String FIRST_VERSION = """
            # The sources of the hrx engine. `1bit-os bump` moves them; docs/pins.md describes every key.

            [engine]
            url = "https://github.com/1bit-MONSTER/engine.git"
            branch = "main"
            commit = "bcb28cc8f57387865ecdbe744a7e3cdcf65eb7ad"

            ["llama.cpp"]
            url = "https://github.com/1bit-MONSTER/llama.cpp.git"
            branch = "1bit/hrx-vulkan-patched"
            commit = "4a58da9b087d23ac3596b35e58f3e69e29cd9f4b"

            [hrx-system]
            url = "https://github.com/1bit-MONSTER/hrx-system.git"
            branch = "1bit/main"
            commit = "82804197bcbe060b1371d6548337fdc842034cdd"

            # Private, and fetched only for `private-kernels = "pinned"`. With no commit here, the engine's own choice counts.
            [gpu-kernels]
            url = "git@github.com:1bit-MONSTER/gpu-kernels.git"
            branch = "main"
            """;

    @TempDir
    Path work;

    private Pins read(String text) throws IOException {
        Shared.write(work.resolve(Pins.FILE), text);
        return Pins.read(definition());
    }

    private Definition definition() throws IOException {
        return DefinitionFile.read(Shared.write(work.resolve("1bit-os.toml"), ""));
    }

    @Test
    void theFirstVersionsFileReadsAndMovesAsItDid() throws IOException {
        var pins = read(FIRST_VERSION);
        var fork = "4a58da9b087d23ac3596b35e58f3e69e29cd9f4b";
        assertThat(pins.publicCommits())
                .containsExactly(
                        "bcb28cc8f57387865ecdbe744a7e3cdcf65eb7ad", fork, "82804197bcbe060b1371d6548337fdc842034cdd");
        assertThat(pins.all().values())
                .extracting(SourcePin::track, SourcePin::follows, SourcePin::awaitsCommit)
                .containsExactly(
                        tuple(new Track.Branch("main"), false, false),
                        tuple(new Track.Branch("1bit/hrx-vulkan-patched"), true, false),
                        tuple(new Track.Branch("1bit/main"), true, false),
                        tuple(new Track.Branch("main"), false, false));
        assertThat(pins.moved(PinName.LLAMA_CPP, "a".repeat(40)).text())
                .isEqualTo(FIRST_VERSION.replace(fork, "a".repeat(40)));
    }

    @Test
    void aFileFromWindowsReadsTheSameAndKeepsItsLineEnds() throws IOException {
        var clean = read(FIRST_VERSION);
        var commit = clean.commit(PinName.LLAMA_CPP);
        var windows = FIRST_VERSION.replace("\n", "\r\n");
        var saved = read("\uFEFF" + windows.replace(commit, commit.toUpperCase(Locale.ROOT) + " "));
        assertThat(saved.all()).isEqualTo(clean.all());
        assertThat(saved.moved(PinName.LLAMA_CPP, "a".repeat(40)).text())
                .isEqualTo(windows.replace(commit, "a".repeat(40) + " "));
    }

    /** In each, ~ is a line's end. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [engine]~  tag = 'V1.2 ' # v1.2~  url = 'e'~   | [engine]~  tag = 'v1.3 ' # v1.2~  commit = "ID"~  url = 'e'~
            [engine]~url = 'e'~"tag"="refs/tags/v1.2"      | [engine]~url = 'e'~"tag"="refs/tags/v1.3"~commit = "ID"~
            engine.url = 'v1.2'~engine.tag = 'v1.2'~       | engine.url = 'v1.2'~engine.tag = 'v1.3'~engine.commit = "ID"~
            engine = { url = 'v1.2', tag = 'v1.2' }~       | engine = { url = 'v1.2', tag = 'v1.3', commit = "ID" }~
            """)
    void aCommitIsAddedInTheFilesOwnLayout(String before, String after) throws IOException {
        var others = "'llama.cpp' = { url = 'l', branch = 'a' }~hrx-system = { url = 'h', branch = 'a' }~";
        for (var lineEnd : List.of("\n", "\r\n")) {
            var pins = read((others + before).replace("~", lineEnd));
            assertThat(pins.with(pins.get(PinName.ENGINE).at("a".repeat(40), Optional.of("v1.3")))
                            .text())
                    .isEqualTo((others + after).replace("~", lineEnd).replace("ID", "a".repeat(40)));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ["llama.cpp"] | [llama.cpp]             | a name with a dot needs quotes
            https://      | https://me:hunter2@     | holds a user, password or query
            https://      | ssh://me:hunter2@       | holds a user, password or query
            commit = "    | commit = "x             | is not valid for commit
            branch =      | brnch =                 | unknown key 'brnch'
            [hrx-system]  | [hrx]                   | unknown key 'hrx'
            branch = "main" | tag = "main"        | is not valid for tag
            branch = "main" | #                   | has neither
            commit = "bcb | tag = "v1.2" #        | has both
            commit = "bcb | #                     | is missing
            commit = "4a5 | follow-engine=false # | is missing
            """)
    void aSlipIsNamedWithItsLine(String old, String slip, String message) {
        assertThatThrownBy(() -> read(FIRST_VERSION.replace(old, slip)))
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
