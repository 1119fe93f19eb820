package onebit.os.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import onebit.os.api.KeyRequest;
import onebit.os.api.StatusRequest;
import onebit.os.base.Progress;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(name = "open", description = "Print a link that opens the box's page and makes you an admin. It works once.")
final class OpenCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Override
    public Integer call() throws IOException {
        int status = boxes.asText(box -> {
            var scheme = box.call(new StatusRequest.Get()).pageScheme();
            return box.ssh()
                    .pageAddress(scheme)
                    .signInLink(box.call(new KeyRequest.MakeCode()).text());
        });
        if (status == 0) {
            Progress.step("Open it in a browser within %d minutes.".formatted(KeyRequest.CODE_LIFETIME.toMinutes()));
        }
        return status;
    }
}
