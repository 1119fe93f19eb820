package onebit.os.dist;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.format.Pages;
import onebit.os.tree.Tree;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;

/** A man page for each command, from the same descriptions as its --help. */
final class ManPages {
    private ManPages() {}

    /** The paths in the result are relative to a share folder, such as /usr/share. */
    static Tree of(CommandLine top, String version) {
        var pages = Tree.builder();
        withSubcommands(top)
                .forEach(command -> pages.file("/man/man1/" + nameOf(command) + ".1", page(command, version)));
        return pages.build();
    }

    private static Stream<CommandLine> withSubcommands(CommandLine command) {
        return Stream.concat(
                Stream.of(command), command.getSubcommands().values().stream().flatMap(ManPages::withSubcommands));
    }

    private static String page(CommandLine command, String version) {
        var spec = command.getCommandSpec();
        var arguments = new LinkedHashMap<String, String>();
        Stream.concat(spec.positionalParameters().stream(), spec.options().stream())
                .filter(argument -> !argument.hidden())
                .forEach(argument -> arguments.put(labelOf(argument), String.join(" ", argument.description())));
        var subcommands = new LinkedHashMap<String, String>();
        command.getSubcommands().values().forEach(one -> subcommands.put(nameOf(one), summaryOf(one)));
        return Pages.render(
                ManPages.class,
                "man.ftl",
                Map.of(
                        "name", nameOf(command),
                        "version", version,
                        "summary", summaryOf(command),
                        "synopsis",
                                StringUtils.normalizeSpace(new CommandLine.Help(
                                                spec, CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
                                        .synopsis(0)),
                        "arguments", arguments,
                        "commands", subcommands,
                        "statuses", spec.root().usageMessage().exitCodeList()));
    }

    private static String labelOf(ArgSpec argument) {
        return argument instanceof OptionSpec option
                ? String.join(", ", option.names()) + (option.arity().max() == 0 ? "" : " " + option.paramLabel())
                : argument.paramLabel();
    }

    private static String summaryOf(CommandLine command) {
        return String.join(" ", command.getCommandSpec().usageMessage().description());
    }

    private static String nameOf(CommandLine command) {
        return command.getCommandSpec().qualifiedName("-");
    }
}
