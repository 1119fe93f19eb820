package onebit.os.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import onebit.os.api.KeyRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "key", description = "Print the API key.")
final class KeyCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Option(
            names = "--rotate",
            description = "Make a new one first. The old one stops working; running answers finish.")
    boolean rotate;

    @Override
    public Integer call() throws IOException {
        KeyRequest request = rotate ? new KeyRequest.Rotate() : new KeyRequest.Show();
        return boxes.asText(box -> box.call(request).text());
    }
}
