package onebit.os.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Json;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.box.Discovery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "find",
        description = "List the boxes that announce themselves on this machine's networks. It takes no HOST.")
final class FindCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Option(names = "--wait", paramLabel = "SECONDS", description = "How long to listen (default: ${DEFAULT-VALUE}).")
    int seconds = 3;

    @Option(names = "--names", description = "Print only their names, for another box command.")
    boolean names;

    @Option(names = "--json", description = "Print them as JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        if (!boxes.hosts().isEmpty()) {
            throw new BadInput("find takes no host", "run: 1bit-os box find");
        }
        if (seconds < 1 || seconds > 60) {
            throw new BadInput("--wait is out of range", "give 1 to 60 seconds");
        }
        var found = Discovery.find(Duration.ofSeconds(seconds));
        if (json) {
            System.out.print(Json.pretty(found));
        } else if (found.isEmpty()) {
            throw new TryLater(
                    "no box has answered in " + Text.count(seconds, "second"),
                    "check that one is on, and on the same network; a firewall here must let UDP port 5353 in");
        } else if (names) {
            found.forEach(box -> System.out.println(box.host()));
        } else {
            var rows = found.stream()
                    .map(box -> List.of(
                            box.host(), box.version(), box.image(), box.engine(), String.join(" ", box.addresses())));
            System.out.print(Text.columns(
                    Stream.concat(Stream.of(List.of("box", "version", "image", "engine", "addresses")), rows)));
        }
        return 0;
    }
}
