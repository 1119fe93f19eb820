package onebit.os.cli;

import java.io.IOException;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Build the disk image, and print its path.")
final class BuildCommand extends StoreCommand {
    @Mixin
    BuildOptions options = new BuildOptions();

    @Override
    void run(Store store) throws IOException {
        System.out.println(options.build(options.source.project(), store));
    }
}
