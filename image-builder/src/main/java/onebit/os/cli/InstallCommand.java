package onebit.os.cli;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import onebit.os.api.InstallRequest;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "install",
        description =
                "Copy the running system, its settings and its models to another disk. With no DISK, list the disks.")
final class InstallCommand implements Callable<Integer> {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Parameters(arity = "0..1", paramLabel = "DISK", description = "Such as /dev/nvme0n1.")
    Optional<String> disk = Optional.empty();

    @Option(
            names = "--erase",
            paramLabel = "SERIAL",
            description =
                    "Erase the disk, which must have this serial. Without it, the disk must hold a 1bit OS, whose data stays.")
    Optional<String> serial = Optional.empty();

    @Override
    public Integer call() throws IOException {
        if (disk.isEmpty()) {
            return boxes.asText(box -> InstallRequest.Disk.table(box.call(new InstallRequest.ListDisks())));
        }
        var request = new InstallRequest.Install(disk.orElseThrow(), serial);
        return boxes.asText(box -> box.call(request).text());
    }
}
