package onebit.os.cli;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import onebit.os.api.SystemRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import onebit.os.base.Json;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.box.Box;
import onebit.os.box.Rollback;
import org.apache.commons.io.function.IOFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** Each subcommand runs on all the hosts at once, and one that fails does not stop the others. */
@Command(
        description = "Manage running boxes over SSH.",
        subcommands = {
            FindCommand.class,
            StatusCommand.class,
            OpenCommand.class,
            InstallCommand.class,
            ModelCommand.class,
            KeyCommand.class,
            UsageCommand.class,
            ConfigCommand.class,
            SshKeyCommand.class,
            LogsCommand.class,
            JobsCommand.class,
            UpdateCommand.class
        },
        synopsisSubcommandLabel = "COMMAND")
final class BoxCommand implements Runnable {
    @Parameters(
            // Not required here, so that `box status --help` works.
            arity = "0..*",
            split = ",",
            paramLabel = "HOST",
            description = "One or more boxes, as you would name them to ssh.")
    List<String> hosts = List.of();

    @Option(
            names = {"-F", "--ssh-config"},
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description = "Use this instead of ~/.ssh/config.")
    Optional<Path> sshConfig = Optional.empty();

    @Spec
    CommandSpec spec = CommandSpec.create();

    /** Runs only when no subcommand was given, and reports that as an error. */
    @Override
    public void run() {
        throw mistypedCommand()
                .orElseGet(() -> new BadInput(
                        hosts.size() < 2
                                ? "box needs a host and then a command"
                                : "box has no command '%s'".formatted(hosts.getLast()),
                        UsageErrors.commandsOf(spec)));
    }

    /** The error for a host that looks like a mistyped command, since the parser takes any such word for a host. */
    Optional<BadInput> mistypedCommand() {
        return hosts.stream()
                .skip(1)
                .flatMap(word -> Text.nearest(word, spec.subcommands().keySet()).stream()
                        .map(nearest -> new BadInput(
                                "box has no command '%s'".formatted(word), "did you mean %s?".formatted(nearest))))
                .findFirst();
    }

    @Command(description = "Restart into the version before this one, and never fetch this one again.")
    int rollback() throws IOException {
        return asText(box -> new Rollback(box).run());
    }

    @Command(description = "Restart the box.")
    int reboot() throws IOException {
        return asText(box -> box.call(new SystemRequest.Reboot()).text());
    }

    @Command(description = "Switch the box off.")
    int poweroff() throws IOException {
        return asText(box -> box.call(new SystemRequest.PowerOff()).text());
    }

    int asText(IOFunction<Box, String> action) throws IOException {
        return onEach(action, this::print);
    }

    /** One box at a time, in the order given, until one fails. */
    int inTurn(IOFunction<Box, String> action) throws IOException {
        var left = new ArrayDeque<>(boxes());
        while (!left.isEmpty()) {
            var box = left.remove();
            try {
                print(box, on(box, action));
            } catch (Failure e) {
                int status = Main.print(label(box), e);
                if (!left.isEmpty()) {
                    System.err.println(
                            "Stopped before " + left.stream().map(Box::host).collect(joining(" ")));
                }
                return status;
            }
        }
        return 0;
    }

    private void print(Box box, String text) {
        text.lines().forEach(line -> System.out.println(label(box) + line));
    }

    /** The hosts, without duplicates. */
    List<String> hosts() {
        return hosts.stream().distinct().toList();
    }

    private List<Box> boxes() {
        if (hosts.isEmpty()) {
            throw new BadInput(
                    "no box is named", "put its name before the command, as in: 1bit-os box 1bit-os.local status");
        }
        return hosts().stream().map(host -> new Box(host, sshConfig)).toList();
    }

    int asJson(IOFunction<Box, Object> action) throws IOException {
        var results = new TreeMap<String, Object>();
        int status = onEach(action, (box, result) -> results.put(box.host(), result));
        System.out.print(Json.pretty(results));
        return status;
    }

    /** Returns the exit status of the first host that failed. */
    <T> int onEach(IOFunction<Box, T> action, BiConsumer<Box, T> printer) throws IOException {
        var tasks = new LinkedHashMap<Box, Task<T>>();
        boxes().forEach(box -> tasks.put(box, Task.start(() -> on(box, action))));
        int status = 0;
        for (var task : tasks.entrySet()) {
            try {
                printer.accept(task.getKey(), task.getValue().await());
            } catch (Failure e) {
                int failed = Main.print(label(task.getKey()), e);
                status = status == 0 ? failed : status;
            }
        }
        return status;
    }

    private static <T> T on(Box box, IOFunction<Box, T> action) throws IOException {
        try (box) {
            return action.apply(box);
        } catch (Box.HasNoAgent e) {
            throw e.asFailure();
        }
    }

    String label(Box box) {
        return hosts.size() > 1 ? box.host() + ": " : "";
    }
}
