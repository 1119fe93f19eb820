package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import onebit.os.api.UpdateRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.box.Updates;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "update",
        description = "Install the channel's version, or push a release. The box restarts in its window.")
final class UpdateCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Parameters(arity = "0..1", paramLabel = "RELEASE", description = "A release's folder, for a box with no internet.")
    Optional<Path> folder = Optional.empty();

    @Option(
            names = "--reboot",
            description = "Restart at once, even during a request, and wait for the new version's verdict.")
    boolean reboot;

    @Option(
            names = "--cancel",
            description = "End an update that is under way, and remove a version that waits for a restart.")
    boolean cancel;

    @Override
    public Integer call() throws IOException {
        if (cancel) {
            if (reboot || folder.isPresent()) {
                throw new BadInput("--cancel takes no release and no --reboot", "run `update --cancel` alone");
            }
            return boxes.asText(box -> box.call(new UpdateRequest.Cancel()).text());
        }
        var release = folder.map(Updates.Release::in);
        return boxes.asText(box -> {
            var updates = new Updates(box);
            var result = release.isPresent() ? updates.push(release.orElseThrow()) : updates.fromChannel();
            if (!reboot) {
                return result.text();
            }
            var verdict = updates.restartAndAwaitVerdict();
            if (verdict.isEmpty() && result.state() == UpdateRequest.State.WAITING) {
                throw new Failed(
                        "the new version was withdrawn or cancelled before the restart", "the box runs on as it was");
            }
            return verdict.orElse(result.text());
        });
    }
}
