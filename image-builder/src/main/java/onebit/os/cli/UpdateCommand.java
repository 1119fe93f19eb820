package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import onebit.os.api.UpdateRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.box.Box;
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

    @Option(
            names = "--rolling",
            description = "As --reboot, but one box at a time, and stop at the first that fails or rolls back.")
    boolean rolling;

    @Option(names = "--hold", description = "Keep the box on its version, and remove one that waits for a restart.")
    boolean hold;

    @Option(names = "--unhold", description = "Let a held box take updates again.")
    boolean unhold;

    @Override
    public Integer call() throws IOException {
        boolean installs = reboot || rolling || folder.isPresent();
        if (Stream.of(installs, cancel, hold, unhold).filter(given -> given).count() > 1) {
            var option = cancel ? "--cancel" : hold ? "--hold" : "--unhold";
            throw new BadInput(
                    option + " takes no release and no other option", "run `update %s` alone".formatted(option));
        }
        if (cancel) {
            return boxes.asText(box -> box.call(new UpdateRequest.Cancel()).text());
        }
        if (hold || unhold) {
            return boxes.asText(box -> new Updates(box).hold(hold));
        }
        var release = folder.map(Updates.Release::in);
        return rolling ? boxes.inTurn(box -> update(box, release)) : boxes.asText(box -> update(box, release));
    }

    private String update(Box box, Optional<Updates.Release> release) throws IOException {
        var updates = new Updates(box);
        var result = release.isPresent() ? updates.push(release.orElseThrow()) : updates.fromChannel();
        if (rolling) {
            updates.requireNotRolledBack(result.version());
        }
        if (!reboot && !rolling) {
            return result.text();
        }
        var verdict = updates.restartAndAwaitVerdict();
        if (verdict.isEmpty() && result.state() == UpdateRequest.State.WAITING) {
            throw new Failed(
                    "the new version was withdrawn or cancelled before the restart",
                    "the box keeps running its present version");
        }
        return verdict.orElse(result.text());
    }
}
