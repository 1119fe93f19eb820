package onebit.os.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.channel.UpdateAddress;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DefinitionFileTest {
    private static final String CLEAN = """
            [image]
            name = "lab"
            packages = [
              "htop",
              "debs/mine_1_amd64.deb",
            ]
            cmdline = ['a="b c"']

            [files."/etc/secret"]
            mode = "0640"
            owner = "root:onebit"
            """;

    @TempDir
    Path work;

    private Definition read(String text) throws IOException {
        return DefinitionFile.read(Shared.write(work.resolve("os.toml"), text));
    }

    @Test
    void readsValuesAndFillsInDefaults() throws IOException {
        var definition = read(CLEAN);
        assertThat(definition)
                .returns("lab", read -> read.image().name())
                .returns("forky", read -> read.image().suite())
                .returns(EngineKind.STOCK, Definition::engine)
                .returns(false, Definition::npu)
                .returns(List.of("a=\"b c\""), read -> read.image().cmdline())
                .returns(work.resolve("third_party/debian.lock"), Definition::lock);
        assertThat(definition.image().packages().getLast().where()).endsWith("os.toml:5");
        assertThat(definition.files().getFirst().mode()).contains(0640);
    }

    @Test
    void aFileAsNotepadSavesItMeansTheSame() throws IOException {
        assertThat(read("\uFEFF" + CLEAN.replace("\n", "  \r\n").stripTrailing()))
                .isEqualTo(read(CLEAN));
    }

    @Test
    void aLoginIsTakenOutOfTheUpdateAddressAndOutOfMessages() throws IOException {
        assertThat(read("[update]\nurl = \"https://ann:s3cr%2Ft+!@[::1]:8443/a@b\"")
                        .update())
                .contains(new UpdateAddress("https://[::1]:8443/a@b", Optional.of("ann:s3cr/t+!")));
        for (var login : List.of("ann:s3cr/t", "ann:s3cr@t", "ann:s3cr%t", "ann:s3cr t")) {
            assertThatThrownBy(() -> read("[update]\nurl = \"https://%s@host/\"".formatted(login)))
                    .isInstanceOfSatisfying(
                            BadInput.class,
                            failure -> assertThat(failure.problem() + failure.fix())
                                    .contains("%2F")
                                    .doesNotContain("s3cr"));
        }
    }

    @Test
    void utf16IsNamedAsTheCause() throws IOException {
        var file = Files.writeString(work.resolve("os.toml"), CLEAN, StandardCharsets.UTF_16);
        assertThatThrownBy(() -> DefinitionFile.read(file)).hasMessageContaining("not UTF-8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            packages =    | pakages =             | 3  | unknown key 'pakages' in [image] | write 'packages'
            [image]       | [Image]               | 1  | unknown key 'Image'              | write 'image'
            mode =        | mod =                 | 10 | unknown key 'mod'                | write 'mode'
            "lab"         | "My Lab"              | 2  | 'My Lab' is not valid for name    | lower-case
            "lab"         | lab                   | 2  | not valid TOML                   | quotes
            name =        | name\u00a0=            | 2  | has a NO-BREAK SPACE             | correct that line
            "lab"         | “lab”                 | 2  | LEFT DOUBLE QUOTATION MARK       | straight quotes
            "lab"         | ["lab"]               | 2  | 'name' cannot be                 | text in quotes
            "htop"        | "htop vim"            | 4  | 'htop vim' is not valid          | one Debian package
            "htop"        | "-oDebug::x=1"        | 4  | is not valid for packages         | one Debian package
            'a="b c"'     | 'a=b init=/bin/sh'    | 7  | is not valid for cmdline          | one kernel argument
            'a="b c"'     | 'roothash=00'         | 7  | is not valid for cmdline          | the builder's
            "0640"        | 640                   | 10 | 'mode' cannot be 640             | text in quotes
            """)
    void aMistakeGetsItsLineAndAFix(String right, String wrong, int line, String problem, String fix) {
        assertThatThrownBy(() -> read(CLEAN.replace(right, wrong))).isInstanceOfSatisfying(BadInput.class, failure -> {
            assertThat(failure.problem()).contains("os.toml:" + line + ": ", problem);
            assertThat(failure.fix()).contains(fix);
        });
    }
}
