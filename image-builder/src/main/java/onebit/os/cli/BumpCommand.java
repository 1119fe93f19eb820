package onebit.os.cli;

import java.io.IOException;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Json;
import onebit.os.bump.Bump;
import onebit.os.pins.PinName;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Move pins, make the registry, commit both, and print the body of a pull request.")
final class BumpCommand extends StoreCommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "PIN",
            description =
                    "engine, llama.cpp, hrx-system, gpu-kernels, or debian for the package lock (default: all source pins).")
    Optional<String> pin = Optional.empty();

    @Option(
            names = "--to",
            paramLabel = "COMMIT|TAG",
            description = "A commit on the pin's branch, or a release's tag if it tracks tags (default: the newest).")
    Optional<String> to = Optional.empty();

    @Mixin
    LockOptions options = new LockOptions();

    @Option(names = "--json", description = "Print the report as JSON.")
    boolean json;

    @Override
    void run(Store store) throws IOException {
        boolean debian = pin.filter(Bump.DEBIAN::equalsIgnoreCase).isPresent();
        if (debian ? to.isPresent() : options.asOf.isPresent()) {
            throw new BadInput("--to is for source pins, and --as-of for debian", "use the other of the two");
        }
        var bump = new Bump(options.definition(), store);
        var report = debian ? bump.debian(options.locker(store)) : bump.sources(pin.map(PinName::named), to);
        System.out.print(json ? Json.pretty(report) : report.markdown());
    }
}
