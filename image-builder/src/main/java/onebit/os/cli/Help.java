package onebit.os.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import onebit.os.base.Io;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine;
import picocli.CommandLine.Model.UsageMessageSpec;

/** Lays out `--help`: the commands in groups, and examples from examples.txt. */
final class Help {
    private static final Map<String, List<Group>> GROUPS = Map.of(
            "1bit-os",
            List.of(
                    new Group("Start", "try init doctor"),
                    new Group("Build and test an image", "lock build test run inspect diff cache"),
                    new Group("Run boxes", "flash box"),
                    new Group("Release", "keys release bump check weekly gate promote")),
            "1bit-os box",
            List.of(
                    new Group("Look", "find status open logs jobs usage"),
                    new Group("Serve", "model key"),
                    new Group("Set up", "config ssh-key install"),
                    new Group("Update and restart", "update rollback reboot poweroff")));

    private record Group(String heading, String commands) {}

    private Help() {}

    /** Prints the help of the last command on the line. */
    static void print(CommandLine command) {
        var name = command.getCommandSpec().qualifiedName();
        var sections = new HashMap<>(command.getHelpSectionMap());
        var groups = GROUPS.get(name);
        if (groups != null) {
            sections.put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING, _ -> "");
            sections.put(
                    UsageMessageSpec.SECTION_KEY_COMMAND_LIST,
                    help -> groups.stream().map(group -> list(group, help)).collect(joining()));
        }
        var examples = examplesOf(name).stream().map(line -> "  " + line + "\n").collect(joining());
        sections.put(UsageMessageSpec.SECTION_KEY_FOOTER, _ -> examples.isEmpty() ? "" : "\nExamples:\n" + examples);
        command.setHelpSectionMap(sections).usage(System.out);
    }

    /** The indented lines below the command's full name. */
    static List<String> examplesOf(String command) {
        return Io.resource(Help.class, "examples.txt")
                .lines()
                .dropWhile(line -> !line.equals(command))
                .skip(1)
                .takeWhile(line -> line.startsWith(" "))
                .map(String::strip)
                .toList();
    }

    private static String list(Group group, CommandLine.Help help) {
        var table = CommandLine.Help.TextTable.forColumns(
                help.colorScheme(),
                new CommandLine.Help.Column(12, 2, CommandLine.Help.Column.Overflow.SPAN),
                new CommandLine.Help.Column(
                        help.commandSpec().usageMessage().width() - 12, 0, CommandLine.Help.Column.Overflow.WRAP));
        table.indentWrappedLines = 0;
        for (var name : StringUtils.split(group.commands())) {
            var command = requireNonNull(help.subcommands().get(name));
            table.addRowValues(name, command.commandSpec().usageMessage().description()[0]);
        }
        return "\n" + group.heading() + ":\n" + table;
    }
}
