package onebit.os.cli;

import java.io.IOException;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Build the disk image, and print its path.")
final class BuildCommand extends StoreCommand {
    @Mixin
    BuildOptions options = new BuildOptions();

    @Option(
            names = "--check-reproducible",
            description = "Install the definition's packages a second time, and name the files that differ.")
    boolean checkReproducible;

    @Override
    void run(Store store) throws IOException {
        var project = options.source.project();
        System.out.println(options.build(project, store));
        if (checkReproducible) {
            var paths = options.pathsThatVary(project, store);
            if (!paths.isEmpty()) {
                throw new Failed(
                        "the packages' scripts make %s differently each time:%s"
                                .formatted(Text.count(paths.size(), "path"), Text.quote(paths)),
                        "add them to `drop` and make them at boot, or accept that the image is not reproducible");
            }
            Progress.step("The packages' scripts made the same files twice");
        }
    }
}
