package onebit.os.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import onebit.os.base.Failed;
import onebit.os.base.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** Runs journalctl and does not ask the agent, so that it also shows why an agent is broken. */
@Command(name = "logs", description = "Show the box's journal.")
final class LogsCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Option(
            names = {"-f", "--follow"},
            description = "Keep showing new lines.")
    boolean follow;

    @Option(
            names = {"-n", "--lines"},
            paramLabel = "N",
            description = "How many (default: 200).")
    int lines = 200;

    @Option(
            names = {"-u", "--unit"},
            paramLabel = "UNIT",
            description = "Only this unit's. 1bit-serve includes the engines.")
    Optional<String> unit = Optional.empty();

    @Option(
            names = {"-b", "--boot"},
            paramLabel = "N",
            description = "Only one boot's: 0 is this one, -1 the one before.")
    Optional<Integer> boot = Optional.empty();

    @Override
    public Integer call() throws IOException {
        var command = new ArrayList<>(List.of("journalctl", "--no-pager", "--lines=" + lines));
        unit.ifPresent(name -> command.add("--unit=" + name));
        if (unit.orElse("").matches("1bit-serve(\\.service)?")) {
            command.add("--unit=1bit-serve@*.service");
        }
        boot.ifPresent(number -> command.add("--boot=" + number));
        if (follow) {
            command.add("--follow");
        }
        return boxes.asText(box -> {
            var result = box.ssh().run(command, _ -> {}, line -> System.out.println(boxes.label(box) + line));
            if (result.status() != 0) {
                throw new Failed(
                        "journalctl failed:" + Text.tail(result.errors(), 4),
                        "check the unit's name and the boot's number");
            }
            return "";
        });
    }
}
