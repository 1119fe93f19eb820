package onebit.os.cli;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import onebit.os.api.KeyRequest;
import onebit.os.api.Message;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "key", description = "Print the default API key, or add, list and revoke keys.")
final class KeyCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Option(
            names = "--rotate",
            description = "Make a new default key first. The old one stops working; running answers finish.")
    boolean rotate;

    @Override
    public Integer call() throws IOException {
        return print(rotate ? new KeyRequest.Rotate() : new KeyRequest.Show());
    }

    @Command(description = "Make a key for one person or program, and print it. It cannot be shown again.")
    int add(
            @Parameters(paramLabel = "NAME", description = "What `usage` calls it.") String name,
            @Option(names = "--admin", description = "Let it also manage the box, through /box/v1/.") boolean admin)
            throws IOException {
        refuseRotate();
        int status = print(new KeyRequest.Add(name, admin));
        if (status == 0) {
            Progress.step("Copy the key now: the box keeps only its hash.");
        }
        return status;
    }

    @Command(description = "List the keys that work.")
    int list(@Option(names = "--json", description = "Print them as JSON, by host.") boolean json) throws IOException {
        refuseRotate();
        var request = new KeyRequest.ListKeys();
        return json
                ? boxes.asJson(box -> box.call(request))
                : boxes.asText(box -> StringUtils.defaultIfEmpty(
                        Text.columns(box.call(request).stream().map(KeyCommand::row)), "The box has no key."));
    }

    @Command(description = "Stop a key from working. Running answers finish.")
    int revoke(@Parameters(paramLabel = "NAME", description = "As `key list` shows it, also default.") String name)
            throws IOException {
        refuseRotate();
        return print(new KeyRequest.Revoke(name));
    }

    private static List<String> row(KeyRequest.Listed key) {
        return List.of(
                key.name(),
                key.admin() ? "admin" : "user",
                key.added().map(day -> "added " + day).orElse(""));
    }

    private int print(KeyRequest<Message> request) throws IOException {
        return boxes.asText(box -> box.call(request).text());
    }

    private void refuseRotate() {
        if (rotate) {
            throw new BadInput(
                    "--rotate is for the default key alone", "to replace a named key, revoke it and add it again");
        }
    }
}
