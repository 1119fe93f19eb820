package onebit.os.cli;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.release.guard.StepFailure;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point, and the one place where failures are printed. */
@Command(
        name = "1bit-os",
        description = "Builds and tests a bootable inference appliance for AMD Strix Halo.",
        synopsisSubcommandLabel = "COMMAND",
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:done", "1:failed", "2:bad usage or bad input", "75:try again later"})
public final class Main {
    private static final Map<String, Supplier<Object>> COMMANDS = commands();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Show the program's version.")
    boolean showVersion;

    private static Map<String, Supplier<Object>> commands() {
        var commands = new LinkedHashMap<String, Supplier<Object>>();
        commands.put("try", TryCommand::new);
        commands.put("init", InitCommand::new);
        commands.put("lock", LockCommand::new);
        commands.put("build", BuildCommand::new);
        commands.put("test", TestCommand::new);
        commands.put("run", RunCommand::new);
        commands.put("inspect", InspectCommand::new);
        commands.put("diff", DiffCommand::new);
        commands.put("bump", BumpCommand::new);
        commands.put("check", CheckCommand::new);
        commands.put("flash", FlashCommand::new);
        commands.put("box", BoxCommand::new);
        commands.put("keys", KeysCommand::new);
        commands.put("release", ReleaseCommand::new);
        commands.put("weekly", WeeklyCommand::new);
        commands.put("gate", GateCommand::new);
        commands.put("promote", PromoteCommand::new);
        commands.put("doctor", DoctorCommand::new);
        commands.put("cache", CacheCommand::new);
        return commands;
    }

    public static void main(String[] arguments) {
        // Numbers that go into files and command lines must not depend on the user's language.
        Locale.setDefault(Locale.ROOT);
        System.exit(run(arguments));
    }

    static int run(String... arguments) {
        // picocli reads each command's annotations as it is added, so add only the one that will run.
        boolean known = arguments.length > 0 && COMMANDS.containsKey(arguments[0]);
        return commandLine(name -> !known || name.equals(arguments[0])).execute(arguments);
    }

    /** The command line with every subcommand added. */
    public static CommandLine commandLine() {
        return commandLine(_ -> true);
    }

    private static CommandLine commandLine(Predicate<String> wanted) {
        var commandLine = new CommandLine(new Main());
        commandLine.getCommandSpec().version("1bit-os " + version());
        COMMANDS.forEach((name, command) -> {
            if (wanted.test(name)) {
                commandLine.addSubcommand(name, command.get());
            }
        });
        return commandLine
                .setParameterExceptionHandler((exception, _) -> print("", UsageErrors.of(exception)))
                .setExecutionStrategy(Main::execute)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((exception, _, _) -> report(exception));
    }

    private static int execute(CommandLine.ParseResult parsed) {
        var commands = parsed.asCommandLineList();
        var asksForHelp =
                commands.stream().filter(CommandLine::isUsageHelpRequested).findFirst();
        if (asksForHelp.isPresent()) {
            Help.print(asksForHelp.orElseThrow());
            return 0;
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    /** The version of 1bit-os itself, from its jar's manifest. */
    public static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    private static int report(Exception exception) throws Exception {
        var failure = switch (exception) {
            case Failure expected -> expected;
            case IOException e -> IoErrors.asFailure(e);
            case UncheckedIOException e -> IoErrors.asFailure(requireNonNull(e.getCause()));
            default -> throw exception;
        };
        StepFailure.of(failure).tellGuard();
        return print("", failure);
    }

    /** Returns the failure's exit status. */
    static int print(String label, Failure failure) {
        System.err.printf("error: %s%s%n  fix: %s%n", label, failure.problem(), failure.fix());
        return failure.exitStatus();
    }

    /**
     * The command that runs this same code in a new JVM. It avoids the launcher, which would rebuild a checkout that
     * the user may be editing.
     */
    static List<String> commandForAnotherProcess() {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        return command;
    }
}
