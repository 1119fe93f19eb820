package onebit.os.cli;

import java.io.IOException;
import java.util.HashMap;
import java.util.concurrent.Callable;
import onebit.os.api.BoxStatus;
import onebit.os.api.StatusRequest;
import onebit.os.status.StatusFields;
import onebit.os.status.StatusText;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "status", description = "Show version, model, health, hardware and any problem.")
final class StatusCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Option(names = "--json", description = "Print it as JSON, by host.")
    boolean json;

    @Option(names = "--full", description = "For several boxes: every row of each, in place of a line for each.")
    boolean full;

    @Override
    public Integer call() throws IOException {
        var request = new StatusRequest.Get();
        if (json) {
            return boxes.asJson(box -> new StatusFields(box.call(request)).asMap());
        }
        if (full || boxes.hosts().size() < 2) {
            return boxes.asText(box -> new StatusText(box.call(request)).asText());
        }
        var answers = new HashMap<String, BoxStatus>();
        int status = boxes.onEach(box -> box.call(request), (box, answer) -> answers.put(box.host(), answer));
        System.out.print(StatusTable.of(boxes.hosts(), answers));
        return status;
    }
}
