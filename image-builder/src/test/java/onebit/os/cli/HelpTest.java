package onebit.os.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.testing.Cli;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

@Tag("slow")
class HelpTest {
    @TempDir
    Path work;

    private static List<CommandLine> withGroups() {
        var top = Main.commandLine();
        return List.of(top, top.getSubcommands().get("box"));
    }

    @Test
    void everyCommandIsInOneGroup() throws IOException {
        for (var command : withGroups()) {
            var words = Stream.of((command.getCommandSpec().qualifiedName() + " --help").split(" "))
                    .skip(1);
            var help = new Cli(work).run(words.toArray()).succeeded().out();
            assertThat(Pattern.compile("(?m)^  ([a-z-]+) +[A-Z]")
                            .matcher(help)
                            .results()
                            .map(found -> found.group(1))
                            .filter(name -> !name.startsWith("-")))
                    .containsExactlyInAnyOrderElementsOf(
                            command.getSubcommands().keySet());
            assertThat(help).contains("\nExamples:\n  1bit-os ");
        }
    }

    @Test
    void everyCommandHasExamplesThatTheParserTakes() {
        withGroups().stream()
                .flatMap(group -> group.getSubcommands().values().stream())
                .forEach(command -> {
                    var name = command.getCommandSpec().qualifiedName();
                    assertThat(Help.examplesOf(name)).as(name).isNotEmpty().allSatisfy(example -> {
                        var words = Pattern.compile("\"[^\"]*\"|\\S+")
                                .matcher(example)
                                .results()
                                .skip(1)
                                .map(found -> found.group());
                        assertThat(Main.commandLine()
                                        .parseArgs(words.toArray(String[]::new))
                                        .asCommandLineList())
                                .extracting(one -> one.getCommandSpec().qualifiedName())
                                .contains(name);
                    });
                });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            biuld                     | 1bit-os has no command 'biuld'          | did you mean build?
            --offline                 | 1bit-os has no option --offline         | see `1bit-os --help`
            build --ofline=secret     | build has no option --ofline            | did you mean --offline?
            build --engine cuda       | 'cuda' is invalid for --engine          | give stock or hrx
            build --output            | --output needs a value, DIR             | see `1bit-os build --help`
            build -o a -o b           | --output is given twice                 | give it once
            build now                 | 'now' is one argument too many for build | see `1bit-os build --help`
            diff a                    | diff needs NEW                          | see `1bit-os diff --help`
            promote                   | promote needs VERSION                   | see `1bit-os promote --help`
            box lab logs -n many      | 'many' is invalid for --lines           | give a whole number
            box lab model ad x        | model has no command 'ad'               | did you mean add?
            box lab find              | find takes no host                      | run: 1bit-os box find
            """)
    void aSlipGetsAProblemAndAFixAndNoUsage(String line, String problem, String fix) throws IOException {
        var result = new Cli(work).run((Object[]) line.split(" ")).failed(2, problem);
        assertThat(result.err()).isEqualTo("error: %s\n  fix: %s\n", problem, fix);
    }

    @Test
    void withNoCommandItNamesThem() throws IOException {
        new Cli(work).run().failed(2, "1bit-os needs a command", "box, build, bump");
    }
}
