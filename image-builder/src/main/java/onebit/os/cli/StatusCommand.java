package onebit.os.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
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

    @Override
    public Integer call() throws IOException {
        var request = new StatusRequest.Get();
        return json
                ? boxes.asJson(box -> new StatusFields(box.call(request)).asMap())
                : boxes.asText(box -> new StatusText(box.call(request)).asText());
    }
}
