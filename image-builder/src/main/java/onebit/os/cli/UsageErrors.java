package onebit.os.cli;

import static java.util.stream.Collectors.joining;

import java.time.LocalDate;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.OverwrittenOptionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns the argument parser's errors into ordinary failures, each with a problem and a fix. */
final class UsageErrors {
    private UsageErrors() {}

    static BadInput of(ParameterException refusal) {
        var command = refusal.getCommandLine().getCommandSpec();
        // Report a mistyped command first. The parser would otherwise blame the options that follow it.
        if (command.userObject() instanceof BoxCommand box
                && box.mistypedCommand().isPresent()) {
            return box.mistypedCommand().orElseThrow();
        }
        var name = command.name();
        var seeHelp = "see `%s --help`".formatted(command.qualifiedName());
        return switch (refusal) {
            case UnmatchedArgumentException e
            when !e.getUnmatched().isEmpty() ->
                unmatched(command, e.getUnmatched().getFirst(), seeHelp);
            case MissingParameterException e ->
                new BadInput(
                        e.getMissing().getFirst() instanceof OptionSpec option && !option.required()
                                ? "%s needs a value, %s".formatted(option.longestName(), option.paramLabel())
                                : "%s needs %s"
                                        .formatted(
                                                name,
                                                e.getMissing().stream()
                                                        .map(UsageErrors::written)
                                                        .collect(joining(" and "))),
                        seeHelp);
            case OverwrittenOptionException e ->
                new BadInput(nameOf(e.getOverwritten()) + " is given twice", "give it once");
            case ParameterException e
            when e.getArgSpec() != null && e.getValue() != null ->
                new BadInput(
                        "'%s' is invalid for %s".formatted(e.getValue(), nameOf(e.getArgSpec())),
                        expected(e.getArgSpec()).map(form -> "give " + form).orElse(seeHelp));
            case ParameterException e
            when String.valueOf(e.getMessage()).contains("subcommand") ->
                new BadInput(name + " needs a command", commandsOf(command));
            default ->
                new BadInput(
                        StringUtils.uncapitalize(Strings.CS.removeStart(refusal.getMessage(), "Error: ")), seeHelp);
        };
    }

    private static BadInput unmatched(CommandSpec command, String word, String seeHelp) {
        if (word.startsWith("-")) {
            // What follows the = may be a secret.
            var option = StringUtils.substringBefore(word, '=');
            return new BadInput(
                    "%s has no option %s".formatted(command.name(), option),
                    nearest(
                                    option,
                                    command.optionsMap().keySet().stream()
                                            .filter(name -> name.startsWith("--"))
                                            .toList())
                            .orElse(seeHelp));
        }
        return command.subcommands().isEmpty()
                ? new BadInput("'%s' is one argument too many for %s".formatted(word, command.name()), seeHelp)
                : new BadInput(
                        "%s has no command '%s'".formatted(command.name(), word),
                        nearest(word, command.subcommands().keySet()).orElse(commandsOf(command)));
    }

    static String commandsOf(CommandSpec command) {
        return "the commands are: "
                + String.join(", ", new TreeSet<>(command.subcommands().keySet()));
    }

    private static Optional<String> nearest(String word, Collection<String> known) {
        return Text.nearest(word, known).map("did you mean %s?"::formatted);
    }

    private static Optional<String> expected(ArgSpec argument) {
        var type = ClassUtils.primitiveToWrapper(argument.auxiliaryTypes()[0]);
        if (type.isEnum()) {
            return Optional.of(
                    Stream.of(type.getEnumConstants()).map(Object::toString).collect(joining(" or ")));
        }
        return Optional.ofNullable(Map.of(
                        Integer.class,
                        "a whole number",
                        Long.class,
                        "a whole number",
                        LocalDate.class,
                        "a day, such as 2027-01-31")
                .get(type));
    }

    private static String nameOf(ArgSpec argument) {
        return argument instanceof OptionSpec option ? option.longestName() : argument.paramLabel();
    }

    private static String written(ArgSpec argument) {
        return argument.isOption() ? nameOf(argument) + " " + argument.paramLabel() : nameOf(argument);
    }
}
